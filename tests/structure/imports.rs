//! Which files of a crate import which others.
//!
//! A file imports another if any path in it names an item defined there. Re-exports are followed to the
//! definition, and test code is skipped. A module's files may use what its `mod.rs` or `lib.rs` defines, since
//! that is where Rust code usually keeps a module's shared types. `main.rs` gets no such exception.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, UseTree, Visibility};

/// A path such as `crate::a::B`, or a module's path from the crate's root.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// What each name brought in by `use` stands for.
    aliases: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    defined: BTreeSet<String>,
    mentioned: Vec<Segments>,
}

pub struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    pub fn parse(root: &Path) -> Self {
        let mut parsed = Self(BTreeMap::new());
        parsed.add(Vec::new(), root, root.parent().unwrap(), &read_items(root));
        parsed
    }

    pub fn root(&self) -> &Path {
        &self.0[&Vec::new()].file
    }

    /// `folder` is where the files of the module's children are.
    fn add(&mut self, name: Segments, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items {
            match item {
                Item::Mod(child) if is_test_only(&child.attrs) => {}
                Item::Mod(child) => {
                    let ident = child.ident.to_string();
                    let (folder, name) = (folder.join(&ident), [&name[..], &[ident]].concat());
                    if let Some((_, items)) = &child.content {
                        self.add(name, file, &folder, items);
                    } else {
                        let flat = folder.with_extension("rs");
                        let file = if flat.exists() { flat } else { folder.join("mod.rs") };
                        self.add(name, &file, &folder, &read_items(&file));
                    }
                }
                item => {
                    module.defined.extend(defined_name(item).map(ToString::to_string));
                    module.visit_item(item);
                }
            }
        }
        self.0.insert(name, module);
    }

    pub fn imports(&self) -> BTreeMap<&Path, BTreeSet<&Path>> {
        let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, module) in &self.0 {
            for target in module.mentioned.iter().filter_map(|path| self.resolve(name, path, 0)) {
                let file = &self.0[&target].file;
                let is_parents_item = name.starts_with(&target) && !file.ends_with("main.rs");
                if *file != module.file && !is_parents_item {
                    imports.entry(&*module.file).or_default().insert(&**file);
                }
            }
        }
        imports
    }

    /// The first segment of each path that leads out of this crate.
    pub fn external_crates(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(move |(name, module)| {
            let external = module.mentioned.iter().filter(move |path| self.resolve(name, path, 0).is_none());
            external.filter(|path| path.len() > 1).map(|path| path[0].as_str())
        })
    }

    /// The module that defines what `path` names when it is written in `from`. `None` if it is not in this crate.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Segments> {
        /// Ends loops such as `use log::log`, or two modules that glob-import each other.
        const MAX_DEPTH: usize = 12;
        let module = self.0.get(from).filter(|_| depth < MAX_DEPTH)?;
        let Some((first, rest)) = path.split_first() else { return Some(from.into()) };
        let child = [from, &path[..1]].concat();
        let go = |from: &[String], path: &[String]| self.resolve(from, path, depth + 1);
        match first.as_str() {
            "crate" => go(&[], rest),
            "self" if depth > 0 || !rest.is_empty() => go(from, rest),
            "super" => go(from.split_last()?.1, rest),
            // A lone name in code that matches a module is a variable or function.
            _ if self.0.contains_key(&child) && (depth > 0 || !rest.is_empty()) => go(&child, rest),
            _ if module.defined.contains(first) => Some(from.into()),
            _ => match module.aliases.get(first) {
                Some(target) => go(from, &[target, rest].concat()),
                None => module
                    .globs
                    .iter()
                    .filter(|glob| glob.first() != Some(first))
                    .find_map(|glob| go(&go(from, glob)?, path)),
            },
        }
    }
}

impl Module {
    /// A re-export alone imports nothing: the files that use it depend on the definition.
    fn add_use(&mut self, prefix: &[String], tree: &UseTree, is_re_export: bool) {
        let extended = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        let (ident, alias) = match tree {
            UseTree::Path(path) => return self.add_use(&extended(&path.ident), &path.tree, is_re_export),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(prefix, tree, is_re_export));
            }
            UseTree::Glob(_) => return self.globs.push(prefix.into()),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        let target = if ident == "self" { prefix.into() } else { extended(ident) };
        self.aliases.insert(alias.unwrap_or_else(|| target[target.len() - 1].clone()), target.clone());
        self.mentioned.extend((!is_re_export).then_some(target));
    }

    /// syn does not parse a macro's arguments, so this looks for `a::b` in their tokens.
    fn scan_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Segments::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => colons += 1,
                TokenTree::Ident(ident) if std::mem::take(&mut colons) == 2 => path.push(ident.to_string()),
                other => {
                    self.mentioned.extend(Some(std::mem::take(&mut path)).filter(|path| path.len() > 1));
                    colons = 0;
                    match other {
                        TokenTree::Ident(ident) => path.push(ident.to_string()),
                        TokenTree::Group(group) => self.scan_tokens(group.stream()),
                        _ => {}
                    }
                }
            }
        }
        self.mentioned.extend((path.len() > 1).then_some(path));
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_test_only(&item.attrs) {
            self.add_use(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentioned.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan_tokens(call.tokens.clone());
    }
}

fn read_items(file: &Path) -> Vec<Item> {
    let source = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&source).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("cfg") && list.tokens.to_string() == "test")
    })
}

fn defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}
