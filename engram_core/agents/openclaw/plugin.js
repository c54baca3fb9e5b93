import { homedir } from "node:os"
import { resolve } from "node:path"

// OpenClaw loads a plugin several times in one process, so what it knows of each session is kept here.
const sessions = (globalThis[Symbol.for("engram.sessions")] ??= new Map())

// A conversation that other people take part in is neither told the user's memory nor recorded.
const isShared = (sessionKey) => /^agent:[^:]+:(.+:)?(group|channel|direct|dm):/.test(sessionKey ?? "")
const isSubagent = (sessionKey) => /^agent:[^:]+:subagent:/.test(sessionKey ?? "")
const isHousekeeping = (trigger) => trigger === "heartbeat" || trigger === "memory"
const isScripted = process.argv.slice(2).includes("agent")
// OpenClaw starts an MCP server in its own folder, and does not tell it the agent's.
const whereToFile = (cwd) => cwd && `When you call one of Engram's tools, pass ${JSON.stringify(cwd)} as \`folder\`.`

const register = (api) => {
  const command = api.pluginConfig?.command
  if (!command) return

  // Where the tools run, which need not be the agent's workspace.
  const folderOf = ({ agentId, sessionKey, workspaceDir }) => {
    try {
      const { entries, defaults } = api.config.agents ?? {}
      const stored = api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })
      const chosen = stored?.spawnedCwd ?? entries?.[agentId]?.cwd ?? defaults?.cwd
      return chosen ? resolve(chosen.replace(/^~(?=$|[\\/])/, () => homedir())) : workspaceDir
    } catch {
      return workspaceDir
    }
  }
  const run = (session, event, more) => runHook(command, event, { ...session.about, ...more })
  // The events of a session's life. A subagent's are not the user's.
  const hook = (sessionId, event, more) => {
    const session = sessions.get(sessionId)
    return session && !session.isSubagent ? run(session, event, more) : {}
  }
  const end = (sessionId, reason) => {
    hook(sessionId, "end", { reason })
    sessions.delete(sessionId)
  }
  const start = (ctx, source) => {
    const attended = !isScripted && ctx.trigger !== "cron"
    const about = { session_id: ctx.sessionId, owner: ctx.agentId, cwd: folderOf(ctx), attended, mute: true }
    const session = { about, isSubagent: isSubagent(ctx.sessionKey) }
    session.notes = [run(session, session.isSubagent ? "subagent" : "start", { source }).note]
    sessions.set(ctx.sessionId, session)
    // `agent --local` reports no end.
    sessions.endAll ??= () => sessions.forEach((_, sessionId) => end(sessionId, "exit"))
    process.off("exit", sessions.endAll).on("exit", sessions.endAll)
  }

  // It reports no start either, so the first prompt stands for that.
  api.on("before_prompt_build", ({ prompt, currentUserMessage, messages }, ctx) => {
    if (!ctx.sessionId || isShared(ctx.sessionKey)) return
    const isWork = !isHousekeeping(ctx.trigger)
    if (isWork && !sessions.has(ctx.sessionId)) start(ctx, messages?.length ? "resume" : "startup")
    const session = sessions.get(ctx.sessionId)
    if (!session) return
    session.isAtWork = isWork
    const isRetry = ctx.runId && ctx.runId === session.runId
    const isFromUser = (ctx.inputProvenance?.kind ?? "external_user") === "external_user"
    session.runId = ctx.runId
    if (isWork && isFromUser && !isRetry) {
      const { note } = hook(ctx.sessionId, "prompt", { prompt: currentUserMessage ?? prompt })
      if (note) session.notes.push(note)
    }
    // Into the system prompt, each time: what is added to a prompt is gone by the next.
    const notes = [whereToFile(session.about.cwd), ...session.notes]
    return { appendSystemContext: notes.filter(Boolean).join("\n\n") }
  })
  api.registerAgentToolResultMiddleware?.(
    ({ toolName, args, result, isError }, ctx) => {
      const session = sessions.get(ctx.sessionId)
      if (!session?.isAtWork) return
      const hasFailed = isError || Boolean(result?.details?.exitCode)
      const call = { tool: toolName, input: args, content: result?.content, hasFailed }
      const notes = notesOnCall((event, more) => run(session, event, more), call)
      if (notes.length) return { result: { ...result, content: withNotes(result?.content, notes) } }
    },
    { runtimes: ["openclaw"] },
  )
  api.on("agent_end", (_, { sessionId }) => {
    const session = sessions.get(sessionId)
    if (session?.isSubagent) sessions.delete(sessionId)
    else if (session?.isAtWork) hook(sessionId, "stop")
  })
  api.on("before_compaction", (_, { sessionId }) => {
    hook(sessionId, "compact")
  })
  api.on("after_compaction", (_, { sessionId }) => {
    const session = sessions.get(sessionId)
    if (session && !session.isSubagent) session.notes = [run(session, "start", { source: "compact" }).note]
  })
  api.on("session_end", ({ sessionId, reason }) => end(sessionId, reason))
}

export default { id: "engram-memory", name: "Engram", register }
