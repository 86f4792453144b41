//! Workflows that go by a name: those in a format's own folders, and those built into waypost.

use std::io;
use std::path::{Path, PathBuf};

use crate::recognize::{folder_of, is_json, is_yaml};
use crate::scenario::is_scenario_path;
use crate::{Disk, Files, Format, LoadOptions, Model, PathKind, Workflow, bernstein};

/// Stands for the folder of the bundled workflows, which are in no folder.
const BUNDLE: &str = "<bundled>";

/// In the order that a name is looked up.
const FOLDERS: [(Origin, Format, &str); 6] = [
    (Origin::Project, Format::Bernstein, ".bernstein/workflows"),
    (Origin::Project, Format::Rig, ".rig/extensions"),
    (Origin::Project, Format::Rig, ".rig/workflows"),
    (Origin::Home, Format::Bernstein, ".bernstein/workflows"),
    (Origin::Home, Format::Rig, ".rig/agent/extensions"),
    (Origin::Home, Format::Rig, ".rig/agent/workflows"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Project,
    Home,
    Bundled,
}

#[derive(Clone, Debug)]
pub struct Listed {
    /// The file's stem.
    pub name: String,
    pub path: PathBuf,
    pub format: Format,
    pub origin: Origin,
}

/// The format whose own folder holds the file.
pub(crate) fn format_at_home(path: &Path) -> Option<Format> {
    let folder = std::path::absolute(folder_of(path)).ok()?;
    FOLDERS.iter().find(|(.., own)| folder.ends_with(own)).map(|&(_, format, _)| format)
}

/// The folder in a project where a format keeps its workflows, if it has one.
pub fn project_folder(format: Format) -> Option<&'static str> {
    FOLDERS.iter().find(|&&(_, owner, _)| owner == format).map(|&(.., folder)| folder)
}

/// The project whose folder for a format holds `path`, or else the nearest that has such a folder.
pub(crate) fn project_around<'a>(path: &'a Path, files: &dyn Files) -> &'a Path {
    let is_project = |folder: &&Path| {
        [".rig", ".bernstein", ".git"].iter().any(|mark| files.kind(&folder.join(mark)).is_some())
    };
    path.ancestors().skip(1).find(is_project).unwrap_or(Path::new(""))
}

/// All the files that have a name, each before those that it hides.
pub fn all(project: &Path, files: &dyn Files) -> Vec<Listed> {
    let (home, mut listed) = (std::env::home_dir(), Vec::new());
    for (origin, format, folder) in FOLDERS {
        let Some(base) = (if origin == Origin::Home { home.as_deref() } else { Some(project) })
        else {
            continue;
        };
        let folder = base.join(folder);
        let mut paths: Vec<_> =
            files.list(&folder).unwrap_or_default().iter().map(|name| folder.join(name)).collect();
        paths.retain(|path| is_yaml(path) || format == Format::Rig && is_json(path));
        paths.retain(|path| !is_scenario_path(path));
        paths.sort_by_key(|path| {
            (path.file_stem().map(ToOwned::to_owned), is_json(path), path.clone())
        });
        listed.extend(paths.into_iter().map(|path| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            Listed { name, path, format, origin }
        }));
    }
    listed.extend(bernstein::BUNDLED.iter().map(|(name, _)| Listed {
        name: (*name).to_owned(),
        path: project.join(BUNDLE).join(format!("{name}.yaml")),
        format: Format::Bernstein,
        origin: Origin::Bundled,
    }));
    listed
}

/// The workflow whose file has this stem, or else the Rig workflow whose `name` it is.
pub fn find<'a>(name: &str, listed: &'a [Listed], files: &dyn Files) -> Option<&'a Listed> {
    let calls_itself_so = |entry: &&Listed| {
        let read = || Workflow::read(&entry.path, LoadOptions::default(), files);
        entry.format == Format::Rig
            && read().is_ok_and(
                |workflow| matches!(workflow.model, Model::Rig(flow) if *flow.name == *name),
            )
    };
    listed.iter().find(|entry| entry.name == name).or_else(|| listed.iter().find(calls_itself_so))
}

/// The disk, and the bundled workflows at the paths that [`all`] gives them.
pub struct DiskAndBundle;

fn bundled(path: &Path) -> Option<&'static str> {
    let stem = path.file_stem().filter(|_| folder_of(path).ends_with(BUNDLE))?;
    bernstein::BUNDLED.iter().find(|(name, _)| stem == *name).map(|&(_, text)| text)
}

impl Files for DiskAndBundle {
    fn kind(&self, path: &Path) -> Option<PathKind> {
        bundled(path).map(|_| PathKind::File).or_else(|| Disk.kind(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        Disk.list(folder)
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        bundled(path).map_or_else(|| Disk.bytes(path), |text| Ok(text.into()))
    }
}

/// Tests of a format's starter. `workflow` is the way from them to it, as YAML.
pub fn starter_scenario(format: Format, workflow: &str) -> String {
    let text = match format {
        Format::Raymond => include_str!("raymond/starter.test.yaml"),
        Format::Bernstein => include_str!("bernstein/starter.test.yaml"),
        Format::Rig => include_str!("rig/starter.test.yaml"),
        Format::Roast => include_str!("roast/starter.test.yaml"),
    };
    text.replacen(&format!("starter.{}", format.extension()), workflow, 1)
}

/// A small workflow to start from, which lints clean. `name` must need no quoting.
pub fn starter(format: Format, name: &str) -> String {
    let text = match format {
        Format::Raymond => include_str!("raymond/starter.yaml"),
        Format::Bernstein => include_str!("bernstein/starter.yaml"),
        Format::Rig => include_str!("rig/starter.yaml"),
        Format::Roast => return include_str!("roast/starter.rb").replacen("starter", name, 1),
    };
    // YAML 1.1 would read a name such as `no` or `2024` as something else.
    let written =
        if bernstein::is_read_as_text(name) { name.to_owned() } else { format!("\"{name}\"") };
    text.replacen("name: starter", &format!("name: {written}"), 1)
}
