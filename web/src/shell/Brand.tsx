import seal from '../theme/seal.svg';
import './shell.css';

export function Brand() {
  return (
    <span className="brand">
      <img src={seal} alt="" />
      Countersign
    </span>
  );
}

/** A member's mark: the first character of their name. */
export function Initial({ name }: { name: string }) {
  return (
    <span className="initial" aria-hidden>
      {Array.from(name)[0]}
    </span>
  );
}
