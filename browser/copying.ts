import { requireElement } from "./elements.ts";

const COPIED_LABEL_MS = 2000;

/** The command is selected too, so that the user can copy it by hand if the browser denies access to the clipboard. */
async function copyCommand(button: HTMLElement, command: HTMLElement): Promise<void> {
  const { copy = "", copied = "", selected = "" } = document.body.dataset;
  getSelection()?.selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = copied;
  } catch {
    button.textContent = selected;
  }
  setTimeout(() => {
    button.textContent = copy;
  }, COPIED_LABEL_MS);
}

export function enableCopying(): void {
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    const line = target.closest(".command");
    if (line) void copyCommand(target, requireElement("code", line));
  });
}
