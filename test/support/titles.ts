export const PROMPT = "The vault code is PELICAN.";

export function titled(world, name, prompt = PROMPT) {
  return world.store(world.fabricate([prompt]).rows, { name });
}

export async function idNamed(world, typed) {
  return (await world.json("status", typed)).conversations?.[0].conversationId;
}
