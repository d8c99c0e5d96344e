// Preloaded, it gives the bridge's reader of the environment another platform. Node and the libraries keep the real one.
const { getCallSites } = require("node:util");

const real = process.platform;
const isReader = ({ scriptName }) => scriptName.endsWith("/dist/app/main.cjs");
Object.defineProperty(process, "platform", {
  get: () => (isReader(getCallSites(2)[1]) ? process.env.AS_PLATFORM : real),
});
