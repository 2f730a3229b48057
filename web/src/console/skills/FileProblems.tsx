import type { Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { useSkillText } from './text';

/** What is wrong in a skill's files, by file and line. */
export function FileProblems({ problems }: { problems: Schemas['FileProblem'][] }) {
  const t = useSkillText();
  return problems.map(({ severity, file, line, message }, index) => (
    <Note key={index} tone={severity === 'error' ? 'bad' : 'warn'}>
      <p>{line > 0 ? t('import.at', { file, line }) : file}</p>
      <p className="note-detail" lang="en">
        {message}
      </p>
    </Note>
  ));
}
