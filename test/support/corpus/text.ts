const list = (text) => text.split("|");

const NOUNS = list(
  "invoice|cart|session|tenant|webhook|ledger|avatar|coupon|shipment|quota|locale|refund|roster|badge",
);
const ROLES = list("parser|queue|cache|router|exporter|validator|scheduler|client|importer|resolver|store|worker");
const FOLDERS = list("src|lib|app/api|packages/core|server|internal|web/components|jobs");
const EXTENSIONS = list("ts|py|go|rs|vue|java");

const ENGLISH = {
  symptoms: list(
    "drops the last row|hangs on empty input|counts retries twice|leaks a file handle|ignores the time zone|" +
      "returns stale totals|fails only in CI|rounds negative amounts up|logs the access token|sorts names by byte",
  ),
  causes: list(
    "the loop stops one element early|a promise is never awaited|the lock is released before the write|" +
      "two callers share one buffer|the default is read before the settings load|an error is swallowed",
  ),
  requests: [
    ({ name, file, symptom }) => `${name} in ${file} ${symptom}. Can you find out why?`,
    ({ name, file }) => `add tests for ${name} in ${file}`,
    ({ name, file, number }) => `Split ${file} so that ${name} stays under ${number} lines, without changing behaviour`,
    ({ name, symptom, number }) => `Since build ${number}, ${name} ${symptom}.\n\nPlease bisect it and propose a fix.`,
    ({ name, file }) => `why does ${file} call ${name} twice?`,
    ({ name, file, number }) => `<${name} limit="${number}"> renders blank in ${file}`,
  ],
  answers: [
    ({ name, file, cause, number }) => `In \`${name}\`, ${cause} (${file}:${number}). I fixed it and the tests pass.`,
    ({ name, file, cause }) => `**Cause:** ${cause}.\n\n- Reworked \`${name}\`\n- Added a regression case to ${file}`,
    ({ file, cause, number }) => `I read ${file} up to line ${number}. It looks as if ${cause}. Shall I change it?`,
  ],
  preambles: list("I'll look at the code first.|Let me check the repository.|Starting with the tests."),
  greetings: list("hi|hello|test|are you there?|what can you do?"),
  welcomes: list("Hi! What would you like to work on?|Hello! How can I help?|Ready when you are."),
  nudges: list("continue|yes|ok|go ahead|try again|run the tests|thanks"),
  acknowledgements: list("Done.|All tests pass.|Finished; nothing else needed changing."),
};

const CHINESE = {
  symptoms: list(
    "偶尔返回空列表|在并发时会重复扣款|导出的文件乱码|启动时卡住|没有处理超时|分页少了最后一条|内存一直上涨",
  ),
  causes: list("缓存没有及时失效|事务提交得太早|边界条件少判断了一次|编码被转换了两遍|连接没有归还连接池"),
  requests: [
    ({ name, file, symptom }) => `${file} 里的 ${name} ${symptom}，帮我排查一下`,
    ({ name, number }) => `给${name}补充单元测试，至少覆盖${number}号工单里的情况`,
    ({ noun, symptom, number }) => `第${number}批${noun}数据${symptom}，先别改代码，说说可能的原因`,
    ({ name, file }) => `${file} の ${name} をリファクタリングして、変更点を日本語で説明してください`,
  ],
  answers: [
    ({ name, file, cause, number }) => `问题在 ${file} 第 ${number} 行：${cause}。已修改 \`${name}\`，测试通过。`,
    ({ name, cause, number }) =>
      `排查结果：\n\n1. \`${name}\` 中${cause}\n2. 共影响 ${number} 条记录\n\n需要我直接修复吗？`,
  ],
  preambles: list("我先看一下相关代码。|先检查项目结构。"),
  greetings: list("你好|在吗|测试|你是谁"),
  welcomes: list("你好！有什么可以帮你的？|在的，请说。"),
  nudges: list("继续|好的|可以|再试一次|谢谢"),
  acknowledgements: list("已完成。|好的，已经处理。"),
};

/** One person's phrasing, in one language. Requests and answers never repeat within `used`; small talk does. */
export class Voice {
  constructor(random, used) {
    Object.assign(this, { random, used, language: random.chance(0.35) ? CHINESE : ENGLISH });
  }

  file() {
    const { random } = this;
    return `${random.pick(FOLDERS)}/${random.pick(NOUNS)}-${random.pick(ROLES)}.${random.pick(EXTENSIONS)}`;
  }

  #fresh(templates) {
    const { random, language } = this;
    const noun = random.pick(NOUNS);
    const text = random.pick(templates)({
      noun,
      name: noun + random.pick(ROLES).replace(/^./, (letter) => letter.toUpperCase()),
      file: this.file(),
      symptom: random.pick(language.symptoms),
      cause: random.pick(language.causes),
      number: random.between(20, 990),
    });
    if (this.used.has(text)) return this.#fresh(templates);
    this.used.add(text);
    return text;
  }

  /** A pasted log. Its lines depend only on their position, so long prompts share most of their text. */
  log(lines) {
    return Array.from({ length: lines }, (_, line) => `    at step${line} (vendor/runtime.js:${line * 7}:3)`).join(
      "\n",
    );
  }

  request() {
    const request = this.#fresh(this.language.requests);
    return this.random.chance(0.08) ? `${request}\n\n${this.log(this.random.between(10, 200))}` : request;
  }

  answer() {
    return this.#fresh(this.language.answers);
  }

  preamble() {
    return this.random.pick(this.language.preambles);
  }

  task() {
    return { text: this.request(), reply: this.answer() };
  }

  greeting() {
    return { text: this.random.pick(this.language.greetings), reply: this.random.pick(this.language.welcomes) };
  }

  nudge() {
    const reply = this.random.chance(0.5) ? this.answer() : this.random.pick(this.language.acknowledgements);
    return { text: this.random.pick(this.language.nudges), reply };
  }
}
