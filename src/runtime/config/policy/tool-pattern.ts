/** `*` stands for any run of characters. A tool name is no path, so dots and slashes are ordinary. */
export function toolPattern(pattern: string): (tool: string) => boolean {
  const [prefix = '', ...middle] = pattern.split('*');
  const suffix = middle.pop();
  if (suffix === undefined) return (tool) => tool === pattern;

  return (tool) => {
    let at = prefix.length;
    for (const piece of middle) {
      const found = tool.indexOf(piece, at);
      if (found === -1) return false;
      at = found + piece.length;
    }
    return tool.startsWith(prefix) && tool.endsWith(suffix) && at <= tool.length - suffix.length;
  };
}
