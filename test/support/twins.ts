/** Twins that differ only in what a tool printed. */
export function twins(world, prompt = "Profile the invoice export") {
  const made = [world.fabricate([prompt])];
  made.push(world.fabricate([prompt], { time: made[0].time + 100 }));
  for (const [index, { builder }] of made.entries()) {
    builder.call("call_1", "cat notes", `MARK-${index}`).reply("Read.").write(world.codexHome);
  }
  return { id: world.store(made[0].rows), nativeIds: made.map(({ nativeId }) => nativeId) };
}
