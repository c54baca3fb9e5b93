// Passes OpenCode's events to Engram's hook, and adds what the hook answers to the system prompt.
import { spawnSync } from "node:child_process"

// `engram setup` fills in the command that starts Engram.
const [program, ...leadingArguments] = ["engram"]
const HOOK_TIMEOUT_MS = 10000
const attended = !process.argv.slice(2).includes("run") // scripts use `opencode run`

// Reports the events of the sessions in one directory, and keeps what the hook has told each of them.
// `lookUpSession` fetches a session by its id. `showBanner` is missing where OpenCode cannot show one.
const createReporter = (directory, lookUpSession, showBanner) => {
  const contexts = new Map() // for each session that has started: its brief, and what later prompts added

  // This waits for the hook, because OpenCode exits without waiting for an event's handler.
  const report = (event, sessionID, extraFields = {}) => {
    if (!contexts.has(sessionID)) return
    try {
      const payload = {
        hook_event_name: event,
        session_id: sessionID,
        cwd: directory,
        pid: process.pid,
        attended,
        mute: !showBanner,
        ...extraFields,
      }
      const hook = spawnSync(program, [...leadingArguments, "hook", "opencode"], {
        input: JSON.stringify(payload),
        encoding: "utf8",
        timeout: HOOK_TIMEOUT_MS,
      })
      const reply = JSON.parse(hook.stdout || "{}")
      if (reply.hookSpecificOutput) {
        contexts.get(sessionID).push(reply.hookSpecificOutput.additionalContext)
      }
      if (reply.systemMessage && attended && showBanner) {
        showBanner(reply.systemMessage).catch(() => {})
      }
    } catch {
      // No failure of Engram's may reach the session.
    }
  }

  const reportStart = (sessionID, source) => {
    contexts.set(sessionID, [])
    report("start", sessionID, { source })
  }

  return {
    report,

    // A session starts, as far as Engram knows, with its first prompt.
    async reportPrompt(sessionID, prompt) {
      if (!contexts.has(sessionID)) {
        const session = await lookUpSession(sessionID).catch(() => undefined)
        if (session?.parentID) return // a subagent
        const hasAnsweredBefore = session?.tokens?.output
        reportStart(sessionID, hasAnsweredBefore ? "resume" : "startup")
      }
      if (prompt) report("prompt", sessionID, { prompt })
    },

    reportCompacted(sessionID) {
      if (contexts.has(sessionID)) reportStart(sessionID, "compact")
    },

    reportExit() {
      for (const sessionID of contexts.keys()) {
        report("end", sessionID, { reason: "exit" })
      }
    },

    contextOf(sessionID) {
      return (contexts.get(sessionID) ?? []).join("\n\n")
    },
  }
}

// The entry point for OpenCode 1.
const server = async ({ client, directory }) => {
  const lookUpSession = async (id) => (await client.session.get({ path: { id } })).data
  const showBanner = (message) => client.tui.showToast({ body: { message, variant: "info" } })
  const engram = createReporter(directory, lookUpSession, showBanner)
  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.idle") engram.report("stop", properties.sessionID)
      if (type === "session.compacted") engram.reportCompacted(properties.sessionID)
    },
    "chat.message": ({ sessionID }, { parts }) => {
      const typedParts = parts.filter((part) => part.type === "text" && !part.synthetic)
      return engram.reportPrompt(sessionID, typedParts.map((part) => part.text).join("\n"))
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = engram.contextOf(sessionID)
      if (!context) return
      // It joins the last part, because some models refuse a second system message.
      const lastPart = system.pop() ?? ""
      system.push(`${lastPart}\n\n${context}`)
    },
    "experimental.session.compacting": async ({ sessionID }) => engram.report("compact", sessionID),
    dispose: async () => engram.reportExit(),
  }
}

const TURN_ENDS = ["session.execution.succeeded", "session.execution.failed", "session.execution.interrupted"]

// The entry point for OpenCode 2. It returns the function that OpenCode calls as it exits.
const setup = async ({ location, session, event }) => {
  const lookUpSession = (sessionID) => session.get({ sessionID })
  const engram = createReporter(location.directory, lookUpSession)
  await session.hook("prompt", ({ sessionID, prompt }) => engram.reportPrompt(sessionID, prompt.text))
  await session.hook("compaction", ({ sessionID }) => engram.report("compact", sessionID))
  await session.hook("context", ({ sessionID, system }) => {
    const context = engram.contextOf(sessionID)
    if (context) system.push({ type: "text", text: context })
  })

  const subscription = new AbortController()
  const listen = async () => {
    for await (const { type, data } of event.subscribe({ signal: subscription.signal })) {
      if (TURN_ENDS.includes(type)) engram.report("stop", data.sessionID)
      if (type === "session.compaction.ended") engram.reportCompacted(data.sessionID)
    }
  }
  listen().catch(() => {})
  return () => {
    subscription.abort()
    engram.reportExit()
  }
}

export default { id: "engram-memory", server, setup }
