//! Claude Code's command line and events.

use serde_json::Value;

use super::{AgentCall, Arguments, Program, Transcript, describe_tool_call, items, show_message};
use crate::Stream;
use crate::effects::Site;

/// The first three would wait for a person who is not there.
const DISALLOWED_TOOLS: &str = "EnterPlanMode,ExitPlanMode,AskUserQuestion,NotebookEdit";

pub(super) fn arguments(call: &AgentCall<'_>, arguments: &mut Arguments) {
    let session = call.conversation.for_program(Program::Claude);
    arguments.flag("-p", true);
    arguments.option("--output-format", ["stream-json"]);
    arguments.flag("--verbose", true);
    arguments.flag("--dangerously-skip-permissions", call.skip_permissions);
    arguments.option("--permission-mode", (!call.skip_permissions).then_some("acceptEdits"));
    arguments.option("--model", call.model);
    arguments.option("--effort", call.effort);
    arguments.option("--resume", session.map(|(id, _)| id));
    arguments.flag("--fork-session", session.is_some_and(|(_, is_fork)| is_fork));
    arguments.option(
        "--add-dir",
        call.also_writable.filter(|folder| !folder.starts_with(call.directory)),
    );
    arguments.option("--allowedTools", call.allowed_tools);
    arguments.option("--disallowed-tools", [DISALLOWED_TOOLS]);
}

pub(super) fn read_event(event: &Value, transcript: &mut Transcript, site: &mut Site<'_>) {
    match (event["type"].as_str(), event["subtype"].as_str()) {
        (Some("assistant"), _) => {
            show_message(&event["message"], site);
            for call in items(&event["message"]["content"])
                .iter()
                .filter(|block| block["type"] == "tool_use")
            {
                (site.show)(
                    Stream::Tool,
                    &(describe_tool_call(&call["name"], &call["input"]) + "\n"),
                );
            }
        }
        (Some("system"), Some("api_retry")) => {
            let cause = event["error_status"]
                .as_u64()
                .map_or("no answer".to_owned(), |status| format!("status {status}"));
            (site.notice)(format!(
                "claude got {cause} from its API, and tries again (attempt {})",
                event["attempt"]
            ));
        }
        (Some("system"), Some("model_fallback")) => {
            (site.notice)("claude was refused its model, and falls back to another".to_owned());
        }
        (Some("result"), _) => {
            transcript.session = event["session_id"].as_str().map(str::to_owned);
            transcript.cost += own_cost(event);
            transcript.verdict = Some(verdict(event));
            items(&event["permission_denials"])
                .iter()
                .for_each(|denial| (site.notice)(explain_denial(denial)));
        }
        _ => {}
    }
}

/// Versions that report this field count the conversation's whole past in `total_cost_usd`.
fn own_cost(result: &Value) -> f64 {
    match result["model_usage_since_last_result"].as_object() {
        Some(models) => models
            .values()
            .filter_map(|usage| usage["costUSD"].as_f64())
            .fold(0.0, |sum, cost| sum + cost),
        None => result["total_cost_usd"].as_f64().unwrap_or_default(),
    }
}

/// An API failure still has the subtype `success`, so only `is_error` tells.
fn verdict(result: &Value) -> Result<String, String> {
    let text = result["result"].as_str();
    if result["is_error"] != true {
        return Ok(text.unwrap_or_default().to_owned());
    }
    let errors: Vec<_> =
        text.into_iter().chain(items(&result["errors"]).iter().filter_map(Value::as_str)).collect();
    match errors.join("; ") {
        errors if errors.is_empty() => {
            Err(result["subtype"].as_str().unwrap_or("no reason given").to_owned())
        }
        errors => Err(errors),
    }
}

/// claude exits 0 after a denial, so without this nobody would know that work was left undone.
fn explain_denial(denial: &Value) -> String {
    let call = describe_tool_call(&denial["tool_name"], &denial["tool_input"]);
    format!(
        "claude was denied `{call}`. To allow it, put `allowed_tools = [{}]` in waypost.toml",
        denial["tool_name"]
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_costs_only_its_own_share() {
        let since = json!({"a": {"costUSD": 0.25}, "b": {"costUSD": 0.5}});
        assert_eq!(
            own_cost(&json!({"total_cost_usd": 9.0, "model_usage_since_last_result": since})),
            0.75
        );
        assert_eq!(own_cost(&json!({"total_cost_usd": 9.0})), 9.0);
    }

    #[test]
    fn each_shape_of_failure_gives_its_reason() {
        let reason = |event| verdict(&event).unwrap_err();
        assert_eq!(reason(json!({"subtype": "success", "is_error": true, "result": "401"})), "401");
        assert_eq!(
            reason(json!({"is_error": true, "errors": ["No conversation found"]})),
            "No conversation found"
        );
        assert_eq!(
            reason(json!({"subtype": "error_max_turns", "is_error": true})),
            "error_max_turns"
        );
    }
}
