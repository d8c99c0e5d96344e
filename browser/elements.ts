export function requireElement<Wanted extends HTMLElement>(selector: string, within: ParentNode = document): Wanted {
  const found = within.querySelector<Wanted>(selector);
  if (!found) throw new Error(`The page has no ${selector}`);
  return found;
}

export function findElements<Wanted extends HTMLElement>(selector: string, within: ParentNode = document): Wanted[] {
  return [...within.querySelectorAll<Wanted>(selector)];
}
