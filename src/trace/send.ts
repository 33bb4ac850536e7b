/** `--send`: one real request, from this machine to a path's listener. */
import http from 'node:http';
import https from 'node:https';
import { joinPort } from '../api/ip.ts';
import { messageOf } from '../telemetry/errors.ts';
import { fault, isFault, warning, type Path, type Request, type Sent } from './model.ts';
import { addressIn, formatUrl } from './target.ts';

const TIMEOUT_MS = 5000;

/** The certificate is judged apart, and may be from a CA that this machine does not know. */
function send(request: Request, address: string, port: number): Promise<Sent> {
  const began = performance.now();
  const options = {
    ...{ host: address, port, path: request.path, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) },
    headers: { host: new URL(formatUrl(request)).host, 'user-agent': 'fairlead-trace' },
    servername: addressIn(request.host) === undefined ? request.host : '',
    rejectUnauthorized: false,
  };
  return new Promise((resolve) => {
    const done = (result: Omit<Sent, 'milliseconds'>): void =>
      resolve({ ...result, milliseconds: Math.round(performance.now() - began) });
    (request.scheme === 'https' ? https : http)
      .get(options, (response) => done({ status: response.destroy().statusCode }))
      .on('error', (error) =>
        done({ error: options.signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : messageOf(error) }),
      );
  });
}

function notSent(path: Path, why: string): Path {
  return { ...path, remarks: [...path.remarks, warning('sent', 'not-sent', `nothing was sent, since ${why}`)] };
}

export async function withSent(path: Path, request: Request): Promise<Path> {
  const { address, port } = path.listener ?? {};
  const { router, certificate, route } = path.request ?? {};
  if (address === undefined || port === undefined) return notSent(path, 'there is no listener');
  if (router?.proxyProtocol) return notSent(path, 'the router demands the PROXY protocol');
  if (certificate?.clientCertificate === 'required') return notSent(path, "the router demands a client's certificate");
  const sent = await send(request, address, port);
  if (path.remarks.some(isFault) || (sent.status ?? 500) < 500) return { ...path, sent };
  if (sent.error !== undefined && route?.allowlist) {
    const remark = warning(
      'sent',
      'allowlist',
      `the request from this machine failed (${sent.error}), which the allowlist may explain`,
    );
    return { ...path, sent, remarks: [...path.remarks, remark] };
  }
  // HAProxy does not check an endpoint that is alone, so only a request can show that it does not listen.
  const unchecked =
    sent.status === 503 ? path.request?.endpoints.find(({ health }) => health === 'unchecked') : undefined;
  const hint =
    unchecked &&
    `: does anything listen on ${joinPort(unchecked.address, unchecked.port)}, the targetPort of the Service ${unchecked.service}?`;
  const message = `the request from this machine ${sent.error === undefined ? `got ${sent.status ?? ''}` : `failed: ${sent.error}`}${hint ?? ''}`;
  return { ...path, sent, remarks: [...path.remarks, fault('sent', 'send-failed', message)] };
}
