//! The pi coding agent's command line and events.

use serde_json::Value;
use waypost_formats::raymond::PiOptions;

use super::stats::Usage;
use super::{AgentCall, Arguments, Program, Transcript, describe_tool_call, show_message};
use crate::Stream;
use crate::effects::Site;

/// pi never asks for permission, so the only check is to leave `bash` out.
const CAUTIOUS_TOOLS: &str = "read,edit,write,grep,find,ls";

pub(super) fn arguments(call: &AgentCall<'_>, arguments: &mut Arguments) {
    let defaults = PiOptions::default();
    let options = call.pi_options.unwrap_or(&defaults);
    arguments.option("--mode", ["json"]);
    arguments.flag("-p", true);
    if let Some((id, is_fork)) = call.conversation.for_program(Program::Pi) {
        arguments.option(if is_fork { "--fork" } else { "--session" }, [id]);
    }
    arguments.option("--model", call.model);
    arguments.option("--thinking", call.effort.or(options.thinking.as_deref()));
    arguments.option("--provider", &options.provider);
    arguments.option("--session-dir", &options.session_dir);
    arguments.option("--extension", &options.extensions);
    arguments.option("--skill", &options.skills);
    arguments.flag("--no-extensions", options.no_extensions);
    arguments.flag("--no-skills", options.no_skills);
    match options {
        PiOptions { no_tools: true, .. } => arguments.flag("--no-tools", true),
        PiOptions { no_builtin_tools: true, .. } => arguments.flag("--no-builtin-tools", true),
        PiOptions { tools, .. } if !tools.is_empty() => {
            arguments.option("--tools", [tools.join(",")]);
        }
        _ => arguments.option("--tools", (!call.skip_permissions).then_some(CAUTIOUS_TOOLS)),
    }
}

pub(super) fn read_event(event: &Value, transcript: &mut Transcript, site: &mut Site<'_>) {
    let message = &event["message"];
    match event["type"].as_str() {
        Some("session") => transcript.session = event["id"].as_str().map(str::to_owned),
        Some("tool_execution_start") => {
            (site.show)(
                Stream::Tool,
                &(describe_tool_call(&event["toolName"], &event["args"]) + "\n"),
            );
        }
        Some("auto_retry_start") => {
            (site.notice)(format!(
                "pi's request failed, and it tries again (attempt {})",
                event["attempt"]
            ));
        }
        Some("message_end") if message["role"] == "assistant" => {
            let usage = Usage {
                input_tokens: message["usage"]["input"].as_u64(),
                output_tokens: message["usage"]["output"].as_u64(),
                cost_usd: message["usage"]["cost"]["total"].as_f64(),
            };
            transcript.stats.add_turns(Some(1));
            transcript.stats.total.add(usage);
            if let Some(model) = message["model"].as_str() {
                transcript.stats.add_for_model(model, usage);
            }
            let text = show_message(message, site).join("\n");
            // pi exits 0 after a failed request, so only the message tells.
            transcript.verdict = Some(match message["stopReason"].as_str() {
                Some("error" | "aborted") => {
                    Err(message["errorMessage"].as_str().map_or(text, str::to_owned))
                }
                _ => Ok(text),
            });
        }
        _ => {}
    }
}
