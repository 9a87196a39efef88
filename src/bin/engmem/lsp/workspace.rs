//! The editor's folders, the checkouts in them, and the files that are open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use engmem::internal::Editor;
use engmem::{Error, ErrorKind, Options, Result, Timestamp};
use gen_lsp_types::Uri;

use super::document::Document;

pub struct Workspace {
    options: Options,
    pub clock: fn() -> Result<Timestamp>,
    pub folders: Vec<PathBuf>,
    pub checkouts: Vec<Editor>,
    pub documents: HashMap<Uri, Document>,
}

impl Workspace {
    pub fn new(options: Options, clock: fn() -> Result<Timestamp>) -> Self {
        Self {
            options,
            clock,
            folders: Vec::new(),
            checkouts: Vec::new(),
            documents: HashMap::new(),
        }
    }

    /// The position of the checkout around `folder`, which is opened if it is new.
    pub fn checkout_at(&mut self, folder: &Path) -> Result<usize> {
        let editor = Editor::open(&self.options, folder)?;
        // The editor is told the root in JSON, and names the checkout by it.
        if editor.root().to_str().is_none() {
            return Err(Error::invalid(format!("{} is not a UTF-8 path", editor.root().display())));
        }
        let known = self.checkouts.iter().position(|other| other.root() == editor.root());
        Ok(known.unwrap_or_else(|| {
            self.checkouts.push(editor);
            self.checkouts.len() - 1
        }))
    }

    /// The positions of the checkouts of the folders and of the open files.
    pub fn checkouts_in_use(&mut self) -> Result<Vec<usize>> {
        let folders: Vec<_> = self.folders.iter().filter(|it| it.is_dir()).cloned().collect();
        let mut all = folders.iter().map(|it| self.checkout_at(it)).collect::<Result<Vec<_>>>()?;
        all.extend(self.documents.values().map(|document| document.checkout));
        all.sort_unstable();
        all.dedup();
        Ok(all)
    }

    /// One that an earlier answer has named.
    pub fn checkout_named(&mut self, root: &Path) -> Result<&mut Editor> {
        self.checkouts.iter_mut().find(|editor| editor.root() == root).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("{} is not open here", root.display()))
        })
    }

    /// What is no file, or lies outside every folder, is passed over: it is some other project's.
    pub fn open(&mut self, uri: Uri, version: i32, text: String) -> Result<()> {
        let Some(file) = uri.to_file_path().ok().filter(|_| uri.scheme() == "file") else {
            return Ok(());
        };
        let folder = self.folders.iter().filter(|it| file.starts_with(it)).max().cloned();
        let top =
            folder.or_else(|| Some(file.parent().filter(|_| self.folders.is_empty())?.into()));
        let Some(top) = top.filter(|top| top.is_dir()) else { return Ok(()) };
        // A folder may hold several repositories.
        let mut between = file.ancestors().skip(1).take_while(|it| it.starts_with(&top));
        let checkout =
            self.checkout_at(between.find(|it| it.join(".git").exists()).unwrap_or(&top))?;
        if let Some(path) = self.checkouts[checkout].path_of(&file) {
            self.documents.insert(uri, Document::new(checkout, path, version, text));
        }
        Ok(())
    }

    pub fn close(&mut self, uri: &Uri) -> bool {
        let closed = self.documents.remove(uri);
        closed.inspect(|it| self.checkouts[it.checkout].set_text(&it.path, None)).is_some()
    }

    /// The document with its annotations up to date. None if it is not open, or was passed over.
    pub fn annotated(&mut self, uri: &Uri) -> Result<Option<&Document>> {
        let Some(document) = self.documents.get_mut(uri) else { return Ok(None) };
        if document.annotations.is_none() {
            let editor = &mut self.checkouts[document.checkout];
            editor.set_text(&document.path, Some(&document.text));
            document.annotations = Some(editor.annotations(&document.path, (self.clock)()?)?);
        }
        Ok(Some(document))
    }

    /// One step of the work that keystrokes have left. False if there is none.
    pub fn refine(&mut self) -> bool {
        self.documents.values_mut().any(|document| {
            let differs = self.checkouts[document.checkout].refine(&document.path);
            if differs == Some(true) {
                (document.annotations, document.is_published) = (None, false);
            }
            differs.is_some()
        })
    }

    /// Has each checkout that `has_changed` read afresh. False if there was none.
    pub fn look_again(&mut self, mut has_changed: impl FnMut(&mut Editor) -> bool) -> bool {
        let mut has_news = false;
        for (position, editor) in self.checkouts.iter_mut().enumerate() {
            if has_changed(editor) {
                editor.look_again();
                let own = self.documents.values_mut().filter(|it| it.checkout == position);
                own.for_each(Document::invalidate);
                has_news = true;
            }
        }
        has_news
    }
}
