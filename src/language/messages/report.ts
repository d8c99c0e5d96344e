// The messages of the report's page.
import type { Translations } from "../../shared/language.ts";

export const REPORT_MESSAGES = {
  "report.title": {
    en: "Your old Codex chats",
    "zh-CN": "你的 Codex 旧聊天",
  },
  "report.asOf": {
    en: "{count, plural, one {# chat} other {# chats}}, as of {time}.",
    "zh-CN": "共 {count} 个聊天，截至 {time}。",
  },
  "report.leftOut": {
    en: "{count, plural, one {# older session} other {# older sessions}} of Codex’s own can be searched with: codex-bridge status --search WORDS",
    "zh-CN": "另有 {count} 个较早的 Codex 会话，可以这样搜索：codex-bridge status --search 关键词",
  },
  "report.oneCommand": {
    en: "One command brings them back",
    "zh-CN": "一条命令就能找回它们",
  },
  "report.oneCommand.how": {
    en: "Run it in a terminal. It asks what it needs to know, and changes nothing until you have answered.",
    "zh-CN": "在终端中运行。它会询问需要知道的事，在你回答之前不会做任何更改。",
  },
  "report.problems": {
    en: "{count, plural, one {# problem} other {# problems}} in reading files",
    "zh-CN": "读取文件时遇到 {count} 个问题",
  },
  "report.filter": {
    en: "Show only",
    "zh-CN": "按状态筛选",
  },
  "report.status.all": {
    en: "all",
    "zh-CN": "全部",
  },
  "report.status.ready_for_migration": {
    en: "ready",
    "zh-CN": "可找回",
  },
  "report.status.resolved": {
    en: "blocked",
    "zh-CN": "有阻碍",
  },
  "report.status.ambiguous": {
    en: "ambiguous",
    "zh-CN": "待选择",
  },
  "report.status.missing": {
    en: "missing",
    "zh-CN": "记忆丢失",
  },
  "report.status.migrated": {
    en: "migrated",
    "zh-CN": "已找回",
  },
  "report.search": {
    en: "Search titles, folders and messages",
    "zh-CN": "搜索标题、文件夹和消息",
  },
  "report.search.position": {
    en: "Chat {chat} of {chats} · match {match} of {matches}",
    "zh-CN": "第 {chat}/{chats} 个聊天 · 第 {match}/{matches} 处",
  },
  "report.search.none": {
    en: "No chat matches.",
    "zh-CN": "没有符合条件的聊天。",
  },
  "report.search.previous": {
    en: "Previous match (Shift+Enter)",
    "zh-CN": "上一处（Shift+Enter）",
  },
  "report.search.next": {
    en: "Next match (Enter)",
    "zh-CN": "下一处（Enter）",
  },
  "report.copy": {
    en: "Copy",
    "zh-CN": "复制",
  },
  "report.copy.done": {
    en: "Copied",
    "zh-CN": "已复制",
  },
  "report.copy.selected": {
    en: "Selected",
    "zh-CN": "已选中",
  },
  "report.app": {
    en: "{state, select, removed {removed from {app}} behind {in {app}, but out of date} other {in {app}}}",
    "zh-CN": "{state, select, removed {已从 {app} 移除} behind {已在 {app} 中，但需要更新} other {已在 {app} 中}}",
  },
  "report.do.bringBack": {
    en: "To bring it back{into, select, aionui { into AionUi, quit AionUi and} codex { into Codex’s list,} other {,}} run:",
    "zh-CN":
      "{into, select, aionui {要把它找回到 AionUi，请先退出 AionUi，再} codex {要把它找回到 Codex 的列表，请} other {要找回它，请}}运行：",
  },
  "report.do.update": {
    en: "To bring it up to date{into, select, aionui { in AionUi, quit AionUi and} codex { in Codex’s list,} other {,}} run:",
    "zh-CN":
      "{into, select, aionui {要在 AionUi 中更新它，请先退出 AionUi，再} codex {要在 Codex 的列表中更新它，请} other {要更新它，请}}运行：",
  },
  "report.do.restore": {
    en: "You deleted or archived it in Codex. If you want it back, run:",
    "zh-CN": "你已在 Codex 中删除或归档了它。如果想找回，请运行：",
  },
  "report.do.resume": {
    en: "It is back{into, select, aionui { in AionUi, with ✓ before its title} codex { in Codex’s list} other {}}. To go on with it in a terminal, run:",
    "zh-CN":
      "{into, select, aionui {它已回到 AionUi，标题以 ✓ 开头} codex {它已回到 Codex 的列表} other {它已找回}}。要在终端中继续，请运行：",
  },
  "report.answers": {
    en: "By running it, you choose:",
    "zh-CN": "运行它就表示你选择：",
  },
  "report.movedFolder": {
    en: "If the project has only moved, run codex-bridge migrate by itself, which asks where it is now.",
    "zh-CN": "如果项目只是换了位置，请单独运行 codex-bridge migrate，它会询问新的位置。",
  },
  "report.result.whole": {
    en: "Result: nothing lost.",
    "zh-CN": "结果：完整。",
  },
  "report.result.partial": {
    en: "Result: partial.",
    "zh-CN": "结果：不完整。",
  },
  "report.result.turns": {
    en: "It {turns}.",
    "zh-CN": "它{turns}。",
  },
  "report.result.readOnly": {
    en: "It is read-only, because {why}.",
    "zh-CN": "它是只读的，原因：{why}。",
  },
  "report.result.newModel": {
    en: "It goes on with {model}, since its old model is no longer offered.",
    "zh-CN": "原来的模型已不再提供，它将改用 {model}。",
  },
  "report.candidate.how": {
    en: "Run the command under its own session, and then codex-bridge migrate.",
    "zh-CN": "请运行属于它的那个会话下面的命令，然后运行 codex-bridge migrate。",
  },
  "report.read": {
    en: "Read {count, plural, one {its one turn} other {its # turns}}",
    "zh-CN": "阅读 {count} 轮对话",
  },
  "report.unreadable": {
    en: "Its text could not be read just now.",
    "zh-CN": "暂时无法读取它的文字。",
  },
  "report.turn": {
    en: "Turn {number}",
    "zh-CN": "第 {number} 轮",
  },
  "report.turns": {
    en: "Turns {first} to {last}",
    "zh-CN": "第 {first} 至 {last} 轮",
  },
  "report.fate.remembered": {
    en: "Remembered",
    "zh-CN": "记得",
  },
  "report.fate.quoted": {
    en: "Only as quoted text",
    "zh-CN": "只是引用的文字",
  },
  "report.fate.lost": {
    en: "Lost to the model",
    "zh-CN": "模型不记得",
  },
  "report.fate.doubtful": {
    en: "In doubt",
    "zh-CN": "有疑问",
  },
  "report.speaker.user": {
    en: "You",
    "zh-CN": "你",
  },
  "report.speaker.codex": {
    en: "Codex",
    "zh-CN": "Codex",
  },
  "report.speaker.error": {
    en: "Error",
    "zh-CN": "错误",
  },
  "report.tools": {
    en: "{count, plural, one {# tool call} other {# tool calls}}",
    "zh-CN": "{count} 次工具调用",
  },
  "report.tools.failed": {
    en: "failed",
    "zh-CN": "失败",
  },
  "report.tools.shortened": {
    en: "Long tool calls are shortened here. This prints them in full:",
    "zh-CN": "较长的工具调用在这里已缩短。这条命令可以显示全文：",
  },
  "report.details": {
    en: "Details",
    "zh-CN": "详细信息",
  },
  "report.details.sessions": {
    en: "The sessions of Codex that hold its turns, and how sure each match is:",
    "zh-CN": "保存着这些对话的 Codex 会话，以及匹配的把握：",
  },
  "report.details.explain": {
    en: "This prints the evidence:",
    "zh-CN": "这条命令可以显示判断依据（英文）：",
  },
} satisfies Record<string, Translations>;
