// Runs on a host, opens sockets there, and hands them to the test. A socket keeps the namespace it was made in.
import { connect, createServer } from 'node:net';

process.on('message', ({ id, listen, options }) => {
  const hand = () => process.send({ id }, socket, () => listen && socket.close());
  const socket = listen ? createServer().listen(options, hand) : connect(options, hand);
  socket.on('error', ({ message }) => process.send({ id, error: message }));
});
