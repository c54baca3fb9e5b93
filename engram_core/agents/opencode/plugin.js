// Passes OpenCode's events to Engram's hook, and adds what it answers to the system prompt.
import { spawnSync } from "node:child_process"

const [program, ...leading] = ["engram"]
const attended = !process.argv.slice(2).includes("run")
const cuedTools = ["read", "edit", "multiedit", "write", "patch", "apply_patch", "bash", "shell"]

const tracker = (directory, lookUp, show) => {
  const notes = new Map() // for each session or subagent that has started: all that Engram has told it
  const owners = new Map() // for each subagent: the user's session that it works for

  // Not in the background: OpenCode exits without waiting for an event's handler.
  const run = (event, session, more = {}) => {
    if (!notes.has(session)) return
    try {
      const who = owners.has(session) ? { session_id: owners.get(session), agent_id: session } : { session_id: session }
      const about = { ...who, cwd: directory, pid: process.pid, attended, mute: !show }
      const input = JSON.stringify({ hook_event_name: event, ...about, ...more })
      const words = [...leading, "hook", "opencode"]
      const options = { input, encoding: "utf8", timeout: 10000 }
      if (event === "tool") {
        // So that no Python starts unless this folder has cues for tools.
        words.push("tool")
        options.cwd = directory
      }
      const { stdout } = spawnSync(program, words, options)
      const { hookSpecificOutput: told, systemMessage: banner } = JSON.parse(stdout || "{}")
      if (told) notes.get(session).push(told.additionalContext)
      if (banner && attended) show?.(banner).catch(() => {})
    } catch {
      // Nothing may reach the session.
    }
  }
  // The events of a session's life. A subagent's are not the user's.
  const hook = (event, session, more) => {
    if (!owners.has(session)) run(event, session, more)
  }
  const start = (session, source) => {
    notes.set(session, [])
    run("start", session, { source })
  }
  const startSubagent = (session, parent) => {
    notes.set(session, [])
    owners.set(session, owners.get(parent) ?? parent)
    run("subagent", session)
  }

  return {
    hook,
    notes: (session) => (notes.get(session) ?? []).join("\n\n"),
    compacted: (session) => notes.has(session) && !owners.has(session) && start(session, "compact"),
    end: () => notes.forEach((_, session) => hook("end", session, { reason: "exit" })),
    tool(session, tool, input) {
      if (cuedTools.includes(tool)) run("tool", session, { tool_input: input })
    },
    async prompt(session, prompt) {
      if (!notes.has(session)) {
        const found = await lookUp(session).catch(() => undefined)
        if (found?.parentID) startSubagent(session, found.parentID)
        else start(session, found?.tokens?.output ? "resume" : "startup")
      }
      if (prompt) hook("prompt", session, { prompt })
    },
  }
}

// OpenCode 1
const server = async ({ client, directory }) => {
  const engram = tracker(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data,
    (message) => client.tui.showToast({ body: { message, variant: "info" } }),
  )
  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.idle") engram.hook("stop", properties.sessionID)
      if (type === "session.compacted") engram.compacted(properties.sessionID)
    },
    "chat.message": ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      return engram.prompt(sessionID, typed.map((part) => part.text).join("\n"))
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => engram.tool(sessionID, tool, args),
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      // Into the last part, as some models refuse a second system message.
      if (engram.notes(sessionID)) system.push(`${system.pop() ?? ""}\n\n${engram.notes(sessionID)}`)
    },
    "experimental.session.compacting": async ({ sessionID }) => engram.hook("compact", sessionID),
    dispose: async () => engram.end(),
  }
}

// OpenCode 2
const setup = async ({ location, session, event, tool: tools }) => {
  const engram = tracker(location.directory, (sessionID) => session.get({ sessionID }))
  await session.hook("prompt", ({ sessionID, prompt }) => engram.prompt(sessionID, prompt.text))
  await tools.hook("execute.before", ({ sessionID, tool, input }) => engram.tool(sessionID, tool, input))
  await session.hook("compaction", ({ sessionID }) => engram.hook("compact", sessionID))
  await session.hook("context", ({ sessionID, system }) => {
    if (engram.notes(sessionID)) system.push({ type: "text", text: engram.notes(sessionID) })
  })
  const leaving = new AbortController()
  const listen = async () => {
    for await (const { type, data } of event.subscribe({ signal: leaving.signal })) {
      if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) engram.hook("stop", data.sessionID)
      if (type === "session.compaction.ended") engram.compacted(data.sessionID)
    }
  }
  listen().catch(() => {})
  return () => {
    leaving.abort()
    engram.end()
  }
}

export default { id: "engram-memory", server, setup }
