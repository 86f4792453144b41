//! Generators of Rig workflows.

const STAGES: [&str; 5] = ["plan", "build", "check", "notify", "report"];

/// Prompts, commands, conditions and requests, which hand values on through variables.
pub(crate) fn realistic(steps: usize) -> String {
    let header = "\
name: generated
description: Plans, builds and reports.
defaults:
  target: release
steps:
";
    let step = |index: usize| {
        let (stage, part) = (STAGES[index % STAGES.len()], index / STAGES.len());
        format!("  - name: {stage}-{part}\n{}", body(stage, part))
    };
    header.to_owned() + &(0..steps).map(step).collect::<String>()
}

fn body(stage: &str, part: usize) -> String {
    match stage {
        "plan" => format!(
            "    type: prompt
    model: opus
    prompt: |
      Plan part {part} of this task: ${{input}}
      List the steps, riskiest first, and name the test that proves each.
    save_as: plan_{part}
"
        ),
        "build" => format!(
            r#"    type: bash
    depends_on: [plan-{part}]
    command: |
      printf '%s\n' "${{plan_{part}}}" > notes/plan.md
      make ${{target}} PART={part} 2>&1 | tail -n 20
    save_as: log_{part}
"#
        ),
        "check" => format!(
            "    type: condition
    condition: build-{part}.status == 'success' AND NOT log_{part} contains 'warning'
    else: plan-{part}
    max_iterations: 3
"
        ),
        "notify" => format!(
            r#"    type: http
    http:
      url: https://ci.example.com/parts/{part}?target=${{target}}
      method: POST
      headers:
        Authorization: Bearer ${{env.CI_TOKEN}}
      body: '{{"log": "${{log_{part}}}"}}'
"#
        ),
        _ => format!(
            "    type: prompt
    prompt: >
      Add a résumé of part {part} to the notes, under “Done ✅” (完了).
      The build said: ${{log_{part}}}
"
        ),
    }
}

/// The same command many times over, and then one that prints `done`.
pub(crate) fn chain(commands: usize, command: &str) -> String {
    let step = |index| {
        let command = if index + 1 < commands { command } else { "echo done" };
        format!("  - name: step-{index}\n    type: bash\n    command: '{command}'\n")
    };
    "name: generated\nsteps:\n".to_owned() + &(0..commands).map(step).collect::<String>()
}
