import { useRef } from 'react';

interface Props {
  label: string;
  text: string;
  /** The numbers of the lines that have problems. */
  marked: number[];
  onChange: (text: string) => void;
}

/** A plain text area with line numbers. */
export function CodeArea({ label, text, marked, onChange }: Props) {
  const gutter = useRef<HTMLDivElement>(null);
  return (
    <div className="code-area">
      <div ref={gutter} aria-hidden>
        {text.split(/\r\n?|\n/).map((_, index) => (
          <div key={index} data-marked={marked.includes(index + 1) || undefined}>
            {index + 1}
          </div>
        ))}
      </div>
      <textarea
        aria-label={label}
        aria-invalid={marked.length > 0}
        wrap="off"
        spellCheck={false}
        autoCapitalize="off"
        value={text}
        onChange={({ target }) => onChange(target.value)}
        onScroll={({ currentTarget }) => gutter.current?.scrollTo(0, currentTarget.scrollTop)}
      />
    </div>
  );
}
