export { newHAProxyConfigManager } from './config-manager.ts';
