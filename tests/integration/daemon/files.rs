use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use super::client::Upload;
use super::{Daemon, each};
use crate::support::Project;

struct Asked {
    daemon: Daemon,
    run: String,
    ask: String,
    folder: PathBuf,
    project: Project,
}

/// A question that shows `report.html`. The run's result lists the question's folder.
fn asked_with(attributes: &str) -> Asked {
    let project = Project::with_states(&format!(
        r#"
  START:
    sh: |
      echo '<script>' > "$RAYMOND_TASK_FOLDER/report.html"
      echo private > "$RAYMOND_TASK_FOLDER/private"
      echo '<ask next="DONE" display_files="report.html" {attributes}>?</ask>'
  DONE:
    sh: echo "<result>$RAYMOND_INPUT" $(ls "$RAYMOND_TASK_FOLDER"/asks/*) "</result>""#
    ));
    project.write(".raymond/config.toml", "[raymond.serve]\nmax_file_size = 3000000\n");
    let daemon = Daemon::start(&project, &[]);
    let run = daemon.launch("flow.yaml");
    let ask = daemon.question(&run).1;
    let folder =
        project.path(ask.replace("/runs", ".waypost/tasks").replace("/asks", "/main/asks"));
    Asked { daemon, run, ask, folder, project }
}

impl Asked {
    #[track_caller]
    fn refuses(&self, files: &[Upload], status: u16, constraint: &str) {
        assert_eq!(self.daemon.upload(&self.ask, files).is(status)["constraint"], constraint);
        assert_eq!(fs::read_dir(&self.folder).unwrap().count(), 1);
    }

    #[track_caller]
    fn takes(&self, files: &[Upload], result: &str) {
        self.daemon.upload(&self.ask, files).is(200);
        assert_eq!(self.daemon.until(&self.run, "completed")["result"], result);
    }
}

#[test]
fn a_displayed_file_is_an_attachment_and_nothing_else_is_served() {
    let Asked { daemon, ask, folder, project, .. } = &asked_with("");
    let file = daemon.ask(&format!("GET {ask}/files/report.html"));
    assert_eq!(file.body, "<script>\n");
    assert!(file.head.contains("content-disposition: attachment") && file.head.contains("nosniff"));
    symlink("../../private", folder.join("link")).unwrap();
    symlink("../..", folder.join("up")).unwrap();
    let absolute =
        url::Url::from_file_path(project.path("flow.yaml")).unwrap().path().replace('/', "%2F");
    for name in [
        "../../private",
        "..%2F..%2Fprivate",
        "%2e%2e%2f%2e%2e%2fprivate",
        "..",
        "link",
        "up%2Fprivate",
        "report.html%00",
        &absolute,
    ] {
        daemon.ask(&format!("GET {ask}/files/{name}")).is(404);
    }
    let listed = json!([{ "name": "report.html", "size": 9, "content_type": "text/html", "source": "display" }]);
    assert_eq!(daemon.get(&format!("{ask}/files")), listed);
}

#[test]
fn a_link_in_place_of_the_folder_is_neither_read_nor_written() {
    let Asked { daemon, ask, folder, .. } = &asked_with(r#"upload_bucket="true""#);
    fs::remove_dir_all(folder).unwrap();
    symlink(folder.parent().unwrap().parent().unwrap(), folder).unwrap();
    daemon.ask(&format!("GET {ask}/files/private")).is(404);
    daemon.upload(ask, &[("f", "private", "text/plain", "x")]).refuses(409, "leads elsewhere");
}

#[test]
fn a_question_that_asks_for_no_files_takes_none() {
    let asked = asked_with("");
    asked.refuses(&[("f", "a", "text/plain", "x")], 400, "no_uploads");
    asked.takes(&[], "here report.html ");
}

#[test]
fn a_bucket_keeps_to_its_limits() {
    let asked = asked_with(
        r#"upload_bucket="true" upload_max_count="2" upload_max_size="4" upload_max_total_size="6" upload_mime="text/*""#,
    );
    let text = |name, content| ("f", name, "text/plain", content);
    asked.refuses(&[text("a", "1"), text("b", "1"), text("c", "1")], 400, "max_count");
    asked.refuses(&[text("a", "12345")], 413, "max_size");
    asked.refuses(&[text("a", "1234"), text("b", "123")], 413, "max_total_size");
    asked.refuses(&[("f", "a", "image/png", "1")], 400, "mime");
    asked.refuses(&[text("a", "1"), text("a", "1")], 400, "filename");
    for name in ["../a", "..", "/a", ".env", "report.html"] {
        asked.refuses(&[text(name, "1")], 400, "filename");
    }
    asked.takes(&[text("a b", "1234"), text("检", "12")], "here a b report.html 检 ");
    let resolved = asked.daemon.get(&format!("{}/resolved-inputs", asked.run));
    assert_eq!(each(&resolved[0]["uploaded_files"], "name"), ["a b", "检"]);
    assert_eq!(asked.daemon.ask(&format!("GET {}/files/%E6%A3%80", asked.ask)).body, "12");
}

#[test]
fn each_slot_takes_one_file_under_its_own_name() {
    let asked = asked_with(r#"upload_slots="a.png:image/png|image/gif,notes""#);
    let content = "x".repeat(3_000_001);
    let (image, notes) =
        (("a.png", "../x", "image/gif", "1"), ("notes", "n", "text/plain", &content[1..]));
    asked.refuses(&[image], 400, "slot");
    asked.refuses(&[("other", "x", "text/plain", "1")], 400, "slot");
    asked.refuses(&[("a.png", "x", "text/plain", "1")], 400, "mime");
    asked.refuses(&[image, ("notes", "n", "text/plain", &content)], 413, "max_size");
    asked.takes(&[image, notes], "here a.png notes report.html ");
}
