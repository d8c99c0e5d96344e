// CommonJS, because preloading an ES module would add the start of its loader to every time measured.
process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));
