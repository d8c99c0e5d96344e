// The messages of the guided command: its progress, its questions about apps and folders, and its summary.
import type { Translations } from "../../shared/language.ts";

export const GUIDED_MESSAGES = {
  "guided.looking": {
    en: "Looking for your old chats…",
    "zh-CN": "正在查找你的旧聊天……",
  },
  "guided.reading": {
    en: "Reading Codex’s files: {done} of {total}",
    "zh-CN": "正在读取 Codex 的文件：{done}/{total}",
  },
  "guided.none": {
    en: "No old chats were found. If your app keeps its data in an unusual place, run: codex-bridge import FOLDER",
    "zh-CN": "没有找到旧聊天。如果你的应用把数据放在别处，请运行：codex-bridge import 文件夹",
  },
  "guided.problem": {
    en: "This could not be read: {path}: {message}",
    "zh-CN": "无法读取：{path}：{message}",
  },
  "guided.found": {
    en: "Found {count, plural, one {# old chat} other {# old chats}}: {sources}.",
    "zh-CN": "找到 {count} 个旧聊天：{sources}。",
  },
  "guided.source": {
    en: "{count} from {source, select, aionui {AionUi} happy {Happy} import {imported files} codex {Codex} other {{source}}}",
    "zh-CN":
      "{count} 个来自{source, select, aionui { AionUi} happy { Happy} import {导入的文件} codex { Codex} other { {source}}}",
  },
  "guided.promise": {
    en: "Nothing changes until the last question is answered, and your old chats stay as they are. Ctrl-C stops.",
    "zh-CN": "回答完最后一个问题之前不会做任何改动，旧聊天也会保持原样。按 Ctrl-C 可随时停止。",
  },
  "guided.keys": {
    en: "↑ ↓ to choose, Enter to answer",
    "zh-CN": "↑ ↓ 选择，回车确认",
  },
  "guided.cancelled": {
    en: "Stopped. Nothing has changed.",
    "zh-CN": "已停止，没有做任何改动。",
  },
  "where.question": {
    en: "Where should {count, plural, one {the chat} other {the # chats}} go?",
    "zh-CN": "把这 {count} 个聊天放到哪里？",
  },
  "where.home": {
    en: "AionUi’s own into AionUi, and the others into Codex’s list",
    "zh-CN": "AionUi 的聊天放回 AionUi，其余放进 Codex 的列表",
  },
  "where.aionui": {
    en: "Into AionUi, each beside the old one, as “✓ Title”",
    "zh-CN": "放进 AionUi，以“✓ 标题”显示在旧聊天旁边",
  },
  "where.codex": {
    en: "Into Codex’s own list",
    "zh-CN": "放进 Codex 自己的列表",
  },
  "where.neither": {
    en: "Into neither: I go on in an editor, or with codex-bridge resume",
    "zh-CN": "都不放：我在编辑器里或用 codex-bridge resume 继续",
  },
  "where.unusable": {
    en: "They cannot go into AionUi as it is now. {detail}",
    "zh-CN": "目前无法放进 AionUi。原因（英文）：{detail}",
  },
  "folder.gone": {
    en: "{folder} ({count, plural, one {# chat} other {# chats}})",
    "zh-CN": "{folder}（{count} 个聊天）",
  },
  "folder.suggested": {
    en: "{gone} seems to be at {folder} now",
    "zh-CN": "{gone} 现在似乎位于 {folder}",
  },
  "folder.useSuggested": {
    en: "Use the {count, plural, one {folder} other {folders}} found above{rest, plural, =0 {} other {, and stand-ins for the rest}}",
    "zh-CN": "使用上面找到的 {count} 个文件夹{rest, plural, =0 {} other {，其余暂用空文件夹}}",
  },
  "folder.oneByOne": {
    en: "Let me say for each folder",
    "zh-CN": "我来逐个指定",
  },
  "folder.whereIs": {
    en: "Where is {folder} now?",
    "zh-CN": "{folder} 现在在哪里？",
  },
  "folder.type": {
    en: "Let me type its folder",
    "zh-CN": "我来输入文件夹路径",
  },
  "folder.typeHint": {
    en: "Type or paste its path, or nothing to go back",
    "zh-CN": "输入或粘贴路径；留空则返回",
  },
  "folder.notFound": {
    en: "There is no folder {folder}.",
    "zh-CN": "文件夹 {folder} 不存在。",
  },
  "guided.waiting": {
    en: "Please quit {app}, also from its tray icon. Waiting for that; Ctrl-C stops.",
    "zh-CN": "请退出 {app}（包括托盘图标）。正在等待；按 Ctrl-C 可停止。",
  },
  "guided.progress": {
    en: "Bringing back {done} of {total}: {title}",
    "zh-CN": "正在找回 {done}/{total}：{title}",
  },
  "guided.stopping": {
    en: "Stopping after the current chat.",
    "zh-CN": "处理完当前聊天后停止。",
  },
  "summary.back": {
    en: "{count, plural, one {# chat is} other {# chats are}} back{place, select, aionui { in AionUi} codex { in Codex’s list} other {}}:",
    "zh-CN": "已找回 {count} 个聊天{place, select, aionui {，在 AionUi 中} codex {，在 Codex 的列表中} other {}}：",
  },
  "summary.wouldBeBack": {
    en: "{count, plural, one {# chat} other {# chats}} would be back{place, select, aionui { in AionUi} codex { in Codex’s list} other {}}:",
    "zh-CN": "将找回 {count} 个聊天{place, select, aionui {，放进 AionUi} codex {，放进 Codex 的列表} other {}}：",
  },
  "summary.chat": {
    en: "{chat} {turns}",
    "zh-CN": "{chat}{turns}",
  },
  "summary.partialChat": {
    en: "{chat} is partial: it {turns}",
    "zh-CN": "{chat}不完整：{turns}",
  },
  "summary.readOnly": {
    en: "{count, plural, one {# chat is} other {# chats are}} read-only, because {why}:",
    "zh-CN": "{count} 个聊天为只读，因为{why}：",
  },
  "summary.inStandIn": {
    en: "{count, plural, one {# chat has} other {# chats have}} lost the project folder, and an empty one stands in for it:",
    "zh-CN": "{count} 个聊天的项目文件夹已不存在，暂用一个空文件夹：",
  },
  "summary.nameFolder": {
    en: "To give one its folder: {command}",
    "zh-CN": "要为某个聊天指定文件夹：{command}",
  },
  "summary.folderWord": {
    en: "FOLDER",
    "zh-CN": "文件夹",
  },
  "summary.allowMore": {
    en: "To let one change files, choose another mode in its chat.",
    "zh-CN": "要允许修改文件，请在该聊天中选择其他模式。",
  },
  "summary.newModel": {
    en: "{count, plural, one {# chat goes} other {# chats go}} on with {model}, since the old model is no longer offered.",
    "zh-CN": "{count} 个聊天原来的模型已不再提供，将改用 {model}。",
  },
  "summary.inOrder": {
    en: "{count, plural, one {# chat is} other {# chats are}} already back, with nothing to change.",
    "zh-CN": "{count} 个聊天此前已找回，无需改动。",
  },
  "summary.removed": {
    en: "{count, plural, one {# chat} other {# chats}} that you deleted or archived {count, plural, one {stays} other {stay}} out. To bring one back: {command}",
    "zh-CN": "你删除或归档过的 {count} 个聊天不会找回。如需找回某一个：{command}",
  },
  "summary.left": {
    en: "Left as {count, plural, one {it was} other {they were}}: {cause}",
    "zh-CN": "保持原样（{count} 个）：{cause}",
  },
  "summary.command": {
    en: "To bring {count, plural, one {it} other {them}} back, run:",
    "zh-CN": "要找回这 {count} 个，请运行：",
  },
  "summary.quote": {
    en: "To bring {count, plural, one {it} other {them}} back with the text alone, as a quoted transcript, run:",
    "zh-CN": "要只凭文字（作为引用的记录）找回这 {count} 个，请运行：",
  },
  "summary.choose": {
    en: "To choose, run this in a terminal: codex-bridge migrate",
    "zh-CN": "要做选择，请在终端运行：codex-bridge migrate",
  },
  "summary.interrupted": {
    en: "Stopped with {count, plural, one {# chat} other {# chats}} to go. Run the same command again to carry on.",
    "zh-CN": "已停止，还剩 {count} 个聊天。再次运行同一命令即可继续。",
  },
  "summary.backup": {
    en: "A backup of AionUi’s data from just before is at {path}",
    "zh-CN": "改动前 AionUi 数据的备份位于 {path}",
  },
  "summary.dryRun": {
    en: "Nothing has changed. Run the same command without --dry-run to do it.",
    "zh-CN": "没有做任何改动。去掉 --dry-run 再运行即可执行。",
  },
  "next.aionui": {
    en: "Next: open AionUi, and go on in the chats whose titles begin with ✓. The old ones beside them cannot answer.",
    "zh-CN": "下一步：打开 AionUi，在标题以 ✓ 开头的聊天里继续。旁边的旧聊天无法回答。",
  },
  "next.codex": {
    en: "Next: choose one in Codex’s own list, with: codex resume --all",
    "zh-CN": "下一步：运行 codex resume --all，在 Codex 自己的列表中选择",
  },
  "next.neither": {
    en: "Next: open them in your editor, or run: codex-bridge resume ID",
    "zh-CN": "下一步：在编辑器中打开，或运行：codex-bridge resume ID",
  },
} satisfies Record<string, Translations>;
