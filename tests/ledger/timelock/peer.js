// tlock-js, with a client that answers from the job on standard input and never from a network.
const fs = require("node:fs");
const { timelockDecrypt, timelockEncrypt } = require("tlock-js");

const job = JSON.parse(fs.readFileSync(0, "utf8"));
const client = {
  options: { disableBeaconVerification: false },
  chain: () => ({ info: async () => job.chain }),
  get: async () => job.beacon,
};
console.log = () => {};

(async () => {
  const opened = [];
  const locked = [];
  for (const hex of job.open) {
    const data = await timelockDecrypt(Buffer.from(hex, "hex").toString("binary"), client);
    opened.push(data.toString("hex"));
  }
  for (const hex of job.lock) {
    locked.push(await timelockEncrypt(job.beacon.round, Buffer.from(hex, "hex"), client));
  }
  process.stdout.write(JSON.stringify({ opened, locked }));
})();
