/** Takes a list apart as it arrives. Parsed whole, a long one would take many times the memory of what is kept of it. */

/** Hands over each object in the arrays of a JSON object, as text, and gives what is left, with null in their places. */
export async function splitItems(chunks: AsyncIterable<string>, onItem: (text: string) => void): Promise<string> {
  const upToBracket = /[^"{}[\]]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"{}[\]]*)*/y;
  let [depth, inArray, item, rest] = [0, false, '', ''];

  /** Gives the start of a string that the text ends in. */
  const scan = (text: string): string => {
    let [from, at] = [0, 0];
    for (; ; at++) {
      upToBracket.lastIndex = at;
      upToBracket.test(text);
      at = upToBracket.lastIndex;
      const sign = text.charAt(at);
      if (sign === '' || sign === '"') break;
      if (sign === '{' || sign === '[') {
        if (++depth === 2) inArray = sign === '[';
        if (depth !== 3 || !inArray) continue;
        rest += `${text.slice(from, at)}null`;
        from = at;
      } else if (--depth === 2 && inArray) {
        onItem(item + text.slice(from, at + 1));
        [item, from] = ['', at + 1];
      }
    }
    if (depth > 2 && inArray) item += text.slice(from, at);
    else rest += text.slice(from, at);
    return text.slice(at);
  };

  let unfinished = '';
  for await (const chunk of chunks) unfinished = scan(unfinished + chunk);
  return rest + unfinished;
}
