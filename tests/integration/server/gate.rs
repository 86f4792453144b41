//! A workflow that stops halfway, for as long as the test likes.
//!
//! Its script and a child of that hold a loopback connection to the test. Unlike a process id, the
//! connection tells when all of them are gone, zombie or not, and none can outlive a failed test.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use super::FLOW;
use crate::support::editor::Editor;
use crate::support::{LspClient, Project};

/// Each state notes its visit in `visits`. Only the first visit of `HOLD` waits.
const WORKFLOW: &str = "\
states:
  START:
    sh: echo start >> visits; echo '<goto>HOLD</goto>'
  HOLD:
    sh: |
      echo hold >> visits
      if mkdir held; then
        exec 3<>/dev/tcp/127.0.0.1/PORT
        read -r <&3 &
        echo '<print>held</print>'
        wait
      fi
      echo '<result>through</result>'
";

pub(super) struct Gate {
    pub(super) run_id: String,
    connection: TcpStream,
}

impl Gate {
    /// Writes the workflow, and runs it as far as the gate.
    pub(super) fn reached(project: &Project, editor: &mut Editor<'_>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        project.write(FLOW, WORKFLOW.replace("PORT", &port.to_string()));
        editor.open_saved(FLOW);
        let run_id = editor.run(FLOW);
        editor.event("print");
        let (connection, _) = listener.accept().unwrap();
        connection.set_read_timeout(Some(LspClient::PATIENCE)).unwrap();
        Self { run_id, connection }
    }

    pub(super) fn open(&mut self) {
        self.connection.write_all(b"\n").unwrap();
    }

    #[track_caller]
    pub(super) fn assert_processes_gone(&mut self) {
        assert_eq!(self.connection.read(&mut [0]).ok(), Some(0), "a process of the run lives on");
    }
}
