import { Link } from 'react-router';

/** The main cell of a row that opens a skill or an agent. */
export function Named({ to, name, description }: { to: string; name: string; description?: string }) {
  return (
    <>
      <Link className="row-link clipped" to={to}>
        {name}
      </Link>
      <p className="clipped faint">{description}</p>
    </>
  );
}
