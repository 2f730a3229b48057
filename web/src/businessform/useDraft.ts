import { useMutation } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { api, ApiError, hasCode, type Schemas } from '../api/client';
import type { JsonRecord } from '../api/json';
import { accountKey, queryClient } from '../api/queries';
import type { Issues } from '../field/model';
import { useLanguage } from '../i18n';
import { formKey, getForm, type View } from './queries';

type Command = Omit<Schemas['FormCommand'], 'revision' | 'locale'>;

const retryDelay = 2000;

/**
 * Sends one step's edits to the server, one request at a time and in the order in
 * which they were made, since an edit makes the fields that depend on it stale.
 */
class Saver {
  private readonly unsent = new Map<string, unknown>();
  /** Whether a save has met another tab's changes. */
  private overtaken = false;
  private sending?: Promise<void>;

  constructor(
    private form: View,
    private locale: string,
    private readonly onSaved: (unsent: JsonRecord) => void,
  ) {}

  follow(form: View, locale: string) {
    if (form.revision >= this.form.revision) this.form = form;
    this.locale = locale;
  }

  edit(name: string, value: unknown) {
    this.unsent.delete(name);
    this.unsent.set(name, value);
  }

  /** A click counts only for what the member saw when they made it. */
  async after(command: Command) {
    this.overtaken = false;
    await this.flush();
    if (this.overtaken as boolean) throw new ApiError('form_changed');
    return this.send(command);
  }

  private adopt(form: View) {
    this.follow(form, this.locale);
    queryClient.setQueryData(formKey(form.id, this.locale), form);
    return form;
  }

  private async send(command: Command) {
    const { id, revision } = this.form;
    const body = { ...command, revision, locale: this.locale };
    try {
      return this.adopt(await api.post('/forms/{id}/commands', { params: { path: { id } }, body }));
    } catch (error) {
      if (!hasCode(error, 'unreachable')) this.adopt(await getForm(id, this.locale));
      throw error;
    }
  }

  flush() {
    return (this.sending ??= this.drain().finally(() => (this.sending = undefined)));
  }

  private async drain() {
    const { step } = this.form;
    for (const [name, value] of this.unsent) {
      if (this.form.step !== step || this.form.status !== 'editing') return;
      this.unsent.delete(name);
      try {
        await this.send({ action: 'save', values: { [name]: value ?? null } });
      } catch (error) {
        if (!this.unsent.has(name)) this.unsent.set(name, value);
        if (!hasCode(error, 'form_changed')) throw error;
        this.overtaken = true; // the edit is laid over the other tab's
      }
      this.onSaved(Object.fromEntries(this.unsent));
    }
  }
}

/** The current step's draft, saved as it is typed, and the commands that follow the saves. */
export function useDraft(form: View) {
  const locale = useLanguage();
  const [unsaved, setUnsaved] = useState<JsonRecord>({});
  const [found, setFound] = useState<Issues>({});
  const [saver] = useState(() => new Saver(form, locale, setUnsaved));
  useEffect(() => saver.follow(form, locale), [saver, form, locale]);

  const save = useMutation({
    mutationFn: () => saver.flush(),
    retry: (_, error) => hasCode(error, 'unreachable'),
    retryDelay,
  });
  const command = useMutation({
    mutationFn: (given: Command) => saver.after(given),
    onSuccess({ issues }, { field }) {
      setFound((others) => ({ ...(field && without(others, field)), ...issues }));
      void queryClient.invalidateQueries({ queryKey: accountKey });
    },
  });

  const waiting = Object.keys(unsaved).length > 0;
  useEffect(() => {
    if (!waiting) return;
    const hold = (event: Event) => event.preventDefault();
    addEventListener('beforeunload', hold);
    return () => removeEventListener('beforeunload', hold);
  }, [waiting]);

  function change(name: string, value: unknown) {
    saver.edit(name, value);
    setUnsaved((others) => ({ ...others, [name]: value }));
    setFound((others) => without(others, name));
    save.mutate();
  }

  return { unsaved, issues: { ...form.issues, ...found }, change, command, save, waiting };
}

const without = (issues: Issues, name: string) =>
  Object.fromEntries(Object.entries(issues).filter(([other]) => !`${other}.`.startsWith(`${name}.`)));
