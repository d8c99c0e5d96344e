// The messages for each defect of a session, and for the questions of `repair`.
import type { Translations } from "../../shared/language.ts";

export const REPAIR_MESSAGES = {
  "defect.other_provider": {
    en: "It ran on another provider than the one that is selected.",
    "zh-CN": "它原来使用的服务商不是当前选中的服务商。",
  },
  "defect.unloadable": {
    en: "Codex cannot load its file as it is.",
    "zh-CN": "Codex 无法直接加载它的文件。",
  },
  "defect.too_many_tokens": {
    en: "Its history no longer fits the model’s window.",
    "zh-CN": "它的历史记录超出了模型的上下文窗口。",
  },
  "defect.too_many_bytes": {
    en: "Its history is too large for one request.",
    "zh-CN": "它的历史记录太大，一次请求装不下。",
  },
  "defect.encrypted": {
    en: "Its history has content that was encrypted for another account.",
    "zh-CN": "它的历史记录中有为其他账号加密的内容。",
  },
  "defect.images": {
    en: "Its history has an image that the model does not take.",
    "zh-CN": "它的历史记录中有模型不接受的图片。",
  },
  "defect.calls": {
    en: "Its history has a broken tool call.",
    "zh-CN": "它的历史记录中有损坏的工具调用。",
  },
  "defect.ids": {
    en: "Its history has an id that the service does not take.",
    "zh-CN": "它的历史记录中有服务不接受的 id。",
  },
  "defect.unexplained": {
    en: "The service refuses a part of its history.",
    "zh-CN": "服务拒绝了它的部分历史记录。",
  },
  "repair.which": {
    en: "Which session is to be repaired?",
    "zh-CN": "要修复哪个会话？",
  },
  "repair.none": {
    en: "No session of Codex has run in this folder. Give a session’s id, or run this in its project’s folder.",
    "zh-CN": "此文件夹中没有运行过 Codex 会话。请给出会话 id，或在它的项目文件夹中运行此命令。",
  },
  "repair.healthy": {
    en: "No problem is known.",
    "zh-CN": "没有发现问题。",
  },
  "repair.isRefused": {
    en: "No problem is known in it. Does the service refuse it all the same?",
    "zh-CN": "没有在其中发现问题。服务仍然拒绝它吗？",
  },
  "repair.leave": {
    en: "No: leave it as it is",
    "zh-CN": "没有：保持原样",
  },
  "repair.refused": {
    en: "Yes: go on in a copy without what is most often refused",
    "zh-CN": "是的：在副本中继续，并去掉最常被拒绝的内容",
  },
} satisfies Record<string, Translations>;
