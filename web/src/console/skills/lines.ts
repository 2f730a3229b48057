export interface Line {
  change: 'kept' | 'removed' | 'added';
  text: string;
}

/** Past this many pairs of lines, all that lies between the first and the last change is shown as replaced. */
const maxPairs = 4_000_000;

const marked = (change: Line['change'], texts: string[]) => texts.map((text): Line => ({ change, text }));

/** Compares two texts by the longest subsequence of lines that they share. */
export function compareLines(before: string, after: string): Line[] {
  const [a, b] = [before.split('\n'), after.split('\n')];
  let head = 0;
  while (head < Math.min(a.length, b.length) && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < Math.min(a.length, b.length) && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [
    ...marked('kept', a.slice(0, head)),
    ...align(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    ...marked('kept', a.slice(a.length - tail)),
  ];
}

function align(a: string[], b: string[]) {
  const lines: Line[] = [];
  let [i, j] = [0, 0];
  if (a.length * b.length <= maxPairs) {
    const table = new Uint16Array((a.length + 1) * (b.length + 1));
    const shared = (x: number, y: number) => table[x * (b.length + 1) + y] ?? 0;
    for (let x = a.length - 1; x >= 0; x--)
      for (let y = b.length - 1; y >= 0; y--)
        table[x * (b.length + 1) + y] =
          a[x] === b[y] ? shared(x + 1, y + 1) + 1 : Math.max(shared(x + 1, y), shared(x, y + 1));
    while (i < a.length && j < b.length) {
      const change = a[i] === b[j] ? 'kept' : shared(i + 1, j) >= shared(i, j + 1) ? 'removed' : 'added';
      lines.push({ change, text: (change === 'added' ? b[j] : a[i]) ?? '' });
      if (change !== 'added') i++;
      if (change !== 'removed') j++;
    }
  }
  return [...lines, ...marked('removed', a.slice(i)), ...marked('added', b.slice(j))];
}
