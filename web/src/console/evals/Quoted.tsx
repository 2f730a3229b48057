import './evals.css';

/** What a member or a model wrote, as plain text. */
export function Quoted({ label, text }: { label: string; text: string }) {
  return (
    <div>
      <p className="faint">{label}</p>
      <div className="quoted" role="group" aria-label={label} tabIndex={0}>
        {text}
      </div>
    </div>
  );
}
