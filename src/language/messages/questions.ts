// The messages for each cause that keeps a chat from coming back, and for the answers to it.
import type { Translations } from "../../shared/language.ts";

export const QUESTION_MESSAGES = {
  "cause.ambiguous": {
    en: "Several of Codex’s sessions may hold the memory of {count, plural, one {this chat} other {these # chats}}.",
    "zh-CN": "Codex 中有多个会话可能保存着{count, plural, =1 {这个聊天} other {这 # 个聊天}}的记忆。",
  },
  "cause.missing": {
    en: "Codex’s memory of {count, plural, one {this chat} other {these # chats}} is gone, and only the text is left.",
    "zh-CN": "Codex 对{count, plural, =1 {这个聊天} other {这 # 个聊天}}的记忆已经丢失，只剩下文字。",
  },
  "cause.unreadable": {
    en: "Today’s Codex cannot read its old record of {count, plural, one {this chat} other {these # chats}}.",
    "zh-CN": "现在的 Codex 无法读取{count, plural, =1 {这个聊天} other {这 # 个聊天}}的旧记录。",
  },
  "cause.folder_gone": {
    en: "The project folder of {count, plural, one {this chat} other {these # chats}} is gone.",
    "zh-CN": "{count, plural, =1 {这个聊天} other {这 # 个聊天}}的项目文件夹已不存在。",
  },
  "cause.other_provider": {
    en: "Codex now uses the provider “{selected}”, and {count, plural, one {this chat} other {these # chats}} ran on another: {had}.",
    "zh-CN": "Codex 现在使用服务商“{selected}”，而{count, plural, =1 {这个聊天} other {这 # 个聊天}}用的是：{had}。",
  },
  "cause.archived": {
    en: "The memory of {count, plural, one {this chat} other {these # chats}} is archived in Codex.",
    "zh-CN": "{count, plural, =1 {这个聊天} other {这 # 个聊天}}的记忆已在 Codex 中归档。",
  },
  "cause.damaged": {
    en: "Some of Codex’s records of {count, plural, one {this chat} other {these # chats}} are damaged.",
    "zh-CN": "{count, plural, =1 {这个聊天} other {这 # 个聊天}}在 Codex 中的部分记录已损坏。",
  },
  "cause.limit_lost": {
    en: "The app cannot keep a limit on what {count, plural, one {this chat} other {these # chats}} may read or do.{denials, plural, =0 {} other { No longer denied: {denied}.}}",
    "zh-CN":
      "该应用无法保留{count, plural, =1 {这个聊天} other {这 # 个聊天}}原有的读取或操作限制。{denials, plural, =0 {} other {不再禁止读取：{denied}。}}",
  },
  "denial.everywhere": {
    en: "anything outside the places that were allowed",
    "zh-CN": "原先允许的位置之外的所有内容",
  },
  "cause.asks_every_command": {
    en: "Codex asked before every command in {count, plural, one {this chat} other {these # chats}}, which today’s Codex cannot do.",
    "zh-CN": "{count, plural, =1 {这个聊天} other {这 # 个聊天}}以前执行每条命令前都会询问，而现在的 Codex 做不到。",
  },
  "cause.wider_in_app": {
    en: "In AionUi, Codex’s settings would allow {count, plural, one {this chat} other {these # chats}} more than before: the network, or other folders.",
    "zh-CN":
      "在 AionUi 中，Codex 的设置会给{count, plural, =1 {这个聊天} other {这 # 个聊天}}更大的权限：联网或写入其他文件夹。",
  },
  "cause.not_in_app": {
    en: "This AionUi cannot keep the permissions of {count, plural, one {this chat} other {these # chats}}.",
    "zh-CN": "当前的 AionUi 无法保持{count, plural, =1 {这个聊天} other {这 # 个聊天}}的权限。",
  },
  "cause.app_unusable": {
    en: "AionUi cannot take {count, plural, one {this chat} other {these # chats}}.",
    "zh-CN": "AionUi 无法接收{count, plural, =1 {这个聊天} other {这 # 个聊天}}。",
  },
  "cause.config_invalid": {
    en: "Codex refuses its own settings, so {count, plural, one {this chat} other {these # chats}} cannot go on.",
    "zh-CN": "Codex 的设置有误，因此{count, plural, =1 {这个聊天} other {这 # 个聊天}}无法继续。",
  },
  "cause.in_use": {
    en: "Another program has {count, plural, one {this chat} other {these # chats}} open. Close {count, plural, one {it} other {them}} there first.",
    "zh-CN": "其他程序正在使用{count, plural, =1 {这个聊天} other {这 # 个聊天}}。请先在那里关闭。",
  },
  "cause.app_running": {
    en: "AionUi is still running, so {count, plural, one {this chat} other {these # chats}} could not be added. Quit it first, also from its tray icon.",
    "zh-CN":
      "AionUi 仍在运行，因此无法添加{count, plural, =1 {这个聊天} other {这 # 个聊天}}。请先退出 AionUi（包括托盘图标）。",
  },
  "cause.other": {
    en: "Something went wrong with {count, plural, one {this chat} other {these # chats}}.",
    "zh-CN": "处理{count, plural, =1 {这个聊天} other {这 # 个聊天}}时出了问题。",
  },
  "question.how": {
    en: "What should be done?",
    "zh-CN": "要怎么处理？",
  },
  "question.which": {
    en: "Which one is its own?",
    "zh-CN": "哪一个是它的？",
  },
  "answer.recommended": {
    en: "{label} (recommended)",
    "zh-CN": "{label}（推荐）",
  },
  "answer.result": {
    en: "{label} → {result}",
    "zh-CN": "{label} → {result}",
  },
  "answer.partial": {
    en: "{label} → partial: {result}",
    "zh-CN": "{label} → 不完整：{result}",
  },
  "answer.leave": {
    en: "{count, plural, one {Leave it as it is} other {Leave these as they are}}",
    "zh-CN": "{count, plural, =1 {保持原样} other {都保持原样}}",
  },
  "answer.without_doubtful": {
    en: "Go on without the turns that are in doubt",
    "zh-CN": "不要有疑问的那几轮对话，直接继续",
  },
  "answer.text_alone": {
    en: "Give the model the text alone, as a quoted transcript",
    "zh-CN": "只把文字作为引用的记录交给模型",
  },
  "answer.stand_inWithMode": {
    en: "Use an empty stand-in folder, in the mode {mode}, until I name one",
    "zh-CN": "暂用一个空文件夹（模式为 {mode}），以后再指定",
  },
  "answer.stand_in": {
    en: "Use an empty stand-in folder, read-only, until I name one",
    "zh-CN": "暂用一个空文件夹（只读），以后再指定",
  },
  "answer.on_selected_provider": {
    en: "Go on in a copy on “{selected}”, which is then sent the earlier turns",
    "zh-CN": "在“{selected}”上用副本继续（先前的对话会发送给它）",
  },
  "answer.copy": {
    en: "Go on in a copy, and leave the archive as it is",
    "zh-CN": "用副本继续，归档保持不变",
  },
  "answer.unarchive": {
    en: "Unarchive it in Codex",
    "zh-CN": "在 Codex 中取消归档",
  },
  "answer.without_damaged": {
    en: "Go on without the damaged records",
    "zh-CN": "不要损坏的记录，直接继续",
  },
  "answer.read_only": {
    en: "Read-only: it may read any file unasked, and asks before any change",
    "zh-CN": "只读：可以不经询问读取任何文件，修改前会询问",
  },
  "answer.workspace_write": {
    en: "Allow more: it may also change the files in its folder unasked",
    "zh-CN": "放宽权限：还可以不经询问修改其文件夹中的文件",
  },
  "answer.into_codex": {
    en: "Put {count, plural, one {it} other {them}} in Codex’s own list instead",
    "zh-CN": "改为把这 {count} 个放进 Codex 自己的列表",
  },
  "answer.candidate": {
    en: "Session {number}: {traits}",
    "zh-CN": "会话 {number}：{traits}",
  },
  "folder.remote": {
    en: "Use {folder}, a clone of the same repository",
    "zh-CN": "使用 {folder}（同一仓库的克隆）",
  },
  "folder.name": {
    en: "Use {folder}, where Codex has worked since",
    "zh-CN": "使用 {folder}（Codex 后来在那里工作过）",
  },
  "folder.here": {
    en: "Use {folder}, which is open here",
    "zh-CN": "使用当前打开的 {folder}",
  },
} satisfies Record<string, Translations>;
