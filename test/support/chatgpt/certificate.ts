import { once } from "es-toolkit";
import { generate } from "selfsigned";

const KEY = { keyType: "ec", algorithm: "sha256" };

/** A throwaway authority, and its certificate for 127.0.0.1. Codex takes no certificate that signs itself. */
export const loopbackCertificate = once(async () => {
  const authority = await generate([{ name: "commonName", value: "Throwaway authority" }], {
    ...KEY,
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true },
    ],
  });
  const server = await generate([{ name: "commonName", value: "127.0.0.1" }], {
    ...KEY,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [
      { name: "extKeyUsage", serverAuth: true },
      { name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] },
    ],
  });
  return { authority: authority.cert, key: server.private, cert: server.cert };
});
