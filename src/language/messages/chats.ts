// The messages about one chat: what it remembers, what it has lost, why it is read-only, and its candidates.
import type { Translations } from "../../shared/language.ts";

export const CHAT_MESSAGES = {
  "list.separator": {
    en: ", ",
    "zh-CN": "，",
  },
  "chat.named": {
    en: "“{title}”",
    "zh-CN": "“{title}”",
  },
  "chat.more": {
    en: "and {count} more",
    "zh-CN": "另有 {count} 个",
  },
  "turns.all": {
    en: "remembers {total, plural, one {its one turn} other {all # turns}}",
    "zh-CN": "记得全部 {total} 轮对话",
  },
  "turns.some": {
    en: "remembers {inContext} of {total, plural, one {# turn} other {# turns}}",
    "zh-CN": "记得 {total} 轮对话中的 {inContext} 轮",
  },
  "turns.quoted": {
    en: "has {quoted} of {total, plural, one {# turn} other {# turns}} as quoted text, and no memory of them",
    "zh-CN": "{total} 轮对话中有 {quoted} 轮只是引用的文字，不是它的记忆",
  },
  "turns.mixed": {
    en: "remembers {inContext} of {total, plural, one {# turn} other {# turns}}, and has {quoted} only as quoted text",
    "zh-CN": "记得 {total} 轮对话中的 {inContext} 轮，另有 {quoted} 轮只是引用的文字",
  },
  "loss.missing_turns": {
    en: "Codex has no certain record of some turns.",
    "zh-CN": "Codex 没有其中几轮对话的可靠记录。",
  },
  "loss.links_left_out": {
    en: "The turns of an earlier session are left out of its memory.",
    "zh-CN": "较早会话中的对话没有进入它的记忆。",
  },
  "loss.rolled_back": {
    en: "Some turns were taken back in Codex.",
    "zh-CN": "有几轮对话已在 Codex 中撤回。",
  },
  "loss.damaged": {
    en: "Some of Codex’s records of it are damaged or gone.",
    "zh-CN": "Codex 的部分记录已损坏或丢失。",
  },
  "loss.incomplete_turns": {
    en: "Some turns lack their question or their answer.",
    "zh-CN": "有几轮对话缺少提问或回答。",
  },
  "loss.too_large": {
    en: "One of its sessions is too large to be read whole.",
    "zh-CN": "它的一个会话太大，无法完整读取。",
  },
  "loss.later_turns_gone": {
    en: "Some turns that were said after it first came back are gone.",
    "zh-CN": "首次找回之后的几轮对话已经丢失。",
  },
  "loss.reasoning_dropped": {
    en: "The model’s earlier reasoning is left out, as you asked.",
    "zh-CN": "按你的要求，未保留模型先前的思考过程。",
  },
  "loss.other_provider": {
    en: "The model’s earlier reasoning is left out, since only the old provider can read it.",
    "zh-CN": "模型先前的思考过程只有原服务商能读取，因此未保留。",
  },
  "loss.reasoning_trimmed": {
    en: "The model’s older reasoning is left out, so that the chat fits.",
    "zh-CN": "为了让模型装得下，未保留较早的思考过程。",
  },
  "loss.tools_shortened": {
    en: "Older tool output and images are shortened, so that the chat fits.",
    "zh-CN": "为了让模型装得下，较早的工具输出和图片已缩短。",
  },
  "loss.turns_dropped": {
    en: "It is too long for the model, so some turns are left out.",
    "zh-CN": "聊天太长，模型装不下，因此省略了几轮对话。",
  },
  "loss.unrecorded": {
    en: "It is not known what an earlier copy left out.",
    "zh-CN": "无法得知早先的副本省略了什么。",
  },
  "loss.turns_elsewhere": {
    en: "It lacks turns that were said in another place.",
    "zh-CN": "它缺少在别处进行的几轮对话。",
  },
  "loss.calls_dropped": {
    en: "Tool calls that the service would refuse are left out.",
    "zh-CN": "服务会拒绝的工具调用已被略去。",
  },
  "loss.images_dropped": {
    en: "Some or all of its images are left out.",
    "zh-CN": "部分或全部图片已被略去。",
  },
  "loss.summarised": {
    en: "The model gets a summary in place of the earlier turns.",
    "zh-CN": "模型得到的是摘要，而不是先前对话的原文。",
  },
  "readOnly.stand_in": {
    en: "the project folder is gone, and an empty one stands in for it",
    "zh-CN": "项目文件夹已不存在，暂用一个空文件夹",
  },
  "readOnly.wide_default": {
    en: "Codex’s settings would otherwise allow more than before",
    "zh-CN": "否则 Codex 的设置会给它比原来更大的权限",
  },
  "readOnly.narrowed_in_app": {
    en: "the app already has that mode",
    "zh-CN": "它在应用中已经是只读",
  },
  "readOnly.lost_denial": {
    en: "a file that was unreadable before is no longer denied. Agreeing, or giving --mode, lets Codex read it",
    "zh-CN": "以前不能读取的文件已不再被禁止。同意继续或指定 --mode 后，Codex 就能读取该文件",
  },
  "readOnly.asked_every_command": {
    en: "Codex used to ask before every command, which today’s Codex cannot do",
    "zh-CN": "它以前执行每条命令前都会询问，而现在的 Codex 做不到",
  },
  "readOnly.was_read_only": {
    en: "that was the mode before",
    "zh-CN": "它原来就是只读",
  },
  "readOnly.unknown_policy": {
    en: "there was no record of what was last allowed when it came back",
    "zh-CN": "找回时没有记录表明它最后拥有哪些权限",
  },
  "readOnly.was_narrower": {
    en: "any mode that can write would allow more than before",
    "zh-CN": "任何可写模式都会给它比原来更大的权限",
  },
  "readOnly.chosen": {
    en: "that mode was set for it",
    "zh-CN": "它被设置为该模式",
  },
  "candidate.began": {
    en: "began {time}",
    "zh-CN": "开始于 {time}",
  },
  "candidate.timeUnknown": {
    en: "time unknown",
    "zh-CN": "时间不详",
  },
  "candidate.folder": {
    en: "in {folder}",
    "zh-CN": "位于 {folder}",
  },
  "candidate.turns": {
    en: "{count, plural, one {# turn} other {# turns}}",
    "zh-CN": "{count} 轮对话",
  },
  "candidate.line.user": {
    en: "you wrote “{text}”",
    "zh-CN": "你写道“{text}”",
  },
  "candidate.line.codex": {
    en: "Codex wrote “{text}”",
    "zh-CN": "Codex 写道“{text}”",
  },
  "candidate.line.tool": {
    en: "it ran “{text}”",
    "zh-CN": "它执行了“{text}”",
  },
  "candidate.line.none": {
    en: "it ends before the others differ",
    "zh-CN": "它在其他会话出现差异之前就结束了",
  },
  "candidate.alike": {
    en: "Nothing in their text tells them apart: they hold the same questions, answers and tool calls.",
    "zh-CN": "从内容上无法区分：它们的提问、回答和工具调用完全相同。",
  },
  "candidate.warning": {
    en: "A wrong choice gives the model another chat’s memory.",
    "zh-CN": "选错会让模型得到另一个聊天的记忆。",
  },
} satisfies Record<string, Translations>;
