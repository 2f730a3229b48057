import { useCommonText } from './text';

/** Returns a function that names roles: the built-in ones translated, the organisation's own as they are. */
export function useRoleNames() {
  const t = useCommonText();
  return (roles: string[]) =>
    roles
      .map((role) => (role === 'member' || role === 'admin' || role === 'auditor' ? t(`role.${role}`) : role))
      .join(' · ');
}
