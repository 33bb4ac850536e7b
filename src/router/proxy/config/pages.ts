/** The answers to a request with no route, or no endpoint, unless the operator has others. */

function page(status: string, title: string, text: string): string {
  const body = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>${title}</title>
<h1>${title}</h1>
<p>${text}</p>
</html>
`;
  const headers = [
    'Content-Type: text/html; charset=utf-8',
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Cache-Control: private, max-age=0, no-cache, no-store',
    'Pragma: no-cache',
  ];
  return [`HTTP/1.1 ${status}`, ...headers, '', body].join('\r\n');
}

export const PAGES = {
  503: page(
    '503 Service Unavailable',
    'Not available',
    'No route matches this host and path, or the application behind it has no ready endpoint.',
  ),
  404: page('404 Not Found', 'Not found', 'No route matches this host and path.'),
};
