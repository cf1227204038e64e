//! Following a script's control flow, to know each command's folder and variables.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use live_os::paths;

use super::arg::{Arg, Value};
use super::expand::Expander;
use super::folders::{Folder, can_enter, change_folder};
use super::program::Run;
use super::variables::{self, Variables};
use super::{CHANGES_MANY_FILES, Check, MAX_CHANGED_FILES, Need, Part, Site};
use crate::syntax::{Atom, Body, Command, Joint, List, Pipeline, Redirect, Target, Word};

const MAX_PARTS: usize = 2000;
const MAX_FOLDERS: usize = 8;

/// What may be true of the shell at one point.
#[derive(Clone, PartialEq)]
struct State {
    folders: Vec<Folder>,
    variables: Variables,
}

impl State {
    fn merged(mut self, other: &Self) -> Self {
        for folder in &other.folders {
            if !self.folders.contains(folder) {
                self.folders.push(folder.clone());
            }
        }
        self.variables.merge(&other.variables);
        self
    }
}

/// The states after a command has succeeded and after it has failed, and what it printed.
struct After {
    success: State,
    failure: State,
    output: Value,
}

impl After {
    fn either(state: State) -> Self {
        Self { success: state.clone(), failure: state, output: Value::Unknown }
    }

    fn state(self) -> State {
        self.success.merged(&self.failure)
    }
}

#[derive(Clone)]
struct Flow<'a> {
    site: Site<'a>,
    parts: Vec<Part>,
    /// The commands so far, counting each round of a loop.
    count: usize,
    /// The numbers of the commands that write files.
    writers: Vec<usize>,
    /// Those whose words depend on which files exist.
    listers: Vec<(usize, Range<usize>)>,
    programs_run: usize,
    /// Inside a loop over the files of a glob or a list.
    loops_over_files: bool,
    changed: HashSet<PathBuf>,
    /// A part that is written later may have changed files already.
    expects_change: bool,
}

pub fn prove(list: &List, site: Site, given: &Path, real: PathBuf) -> Vec<Part> {
    // The shell keeps the `$PWD` that it inherits, if that leads to its folder.
    let inherited = std::env::var_os("PWD").map(PathBuf::from).filter(|path| path != given);
    let inherited = inherited.filter(|path| paths::resolve_exactly(path).as_ref() == Some(&real));
    let logical = inherited.into_iter().chain([given.to_owned()]);
    let folders = logical.map(|logical| Folder { logical, real: real.clone() }).collect();
    let (parts, count, writers, listers, programs_run, loops_over_files, changed, expects_change) = Default::default();
    let mut flow =
        Flow { site, parts, count, writers, listers, programs_run, loops_over_files, changed, expects_change };
    flow.list(list, State { folders, variables: Variables::default() });
    for (number, range) in flow.listers {
        if flow.writers.iter().any(|writer| *writer != number) {
            flow.parts.push(Part::for_person(range, "another part changes which files it names"));
        }
    }
    flow.parts
}

fn is_assignment(words: &[Word]) -> bool {
    matches!(words, [word] if variables::assignment(word).is_some())
}

impl Flow<'_> {
    fn list(&mut self, list: &List, state: State) -> After {
        let mut so_far = After::either(state);
        for (joint, pipeline) in list {
            so_far = match joint {
                Joint::Then => self.pipeline(pipeline, so_far.state()),
                Joint::And => {
                    let next = self.pipeline(pipeline, so_far.success);
                    After { failure: so_far.failure.merged(&next.failure), ..next }
                }
                Joint::Or => {
                    let next = self.pipeline(pipeline, so_far.failure);
                    After { success: so_far.success.merged(&next.success), ..next }
                }
            };
        }
        if list.len() == 1 { so_far } else { After { output: Value::Unknown, ..so_far } }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, state: State) -> After {
        let mut last = match pipeline.commands.as_slice() {
            [only] => self.command(only, state.clone(), None),
            commands => self.in_any_order(|flow| {
                let (mut last, mut input) = (After::either(state.clone()), None);
                let mut changes_by_first = None;
                for command in commands {
                    last = flow.command(command, state.clone(), input);
                    input = Some(last.output.clone());
                    changes_by_first.get_or_insert(flow.changes());
                }
                (last, changes_by_first != Some(flow.changes()))
            }),
        };
        if pipeline.commands.len() > 1 {
            // zsh runs the last command in the shell itself, and bash does not.
            last = After { output: last.output.clone(), ..After::either(state.merged(&last.state())) };
        }
        if pipeline.is_negated { After { success: last.failure, failure: last.success, ..last } } else { last }
    }

    /// For a pipeline or a loop, where a part can run after one that is written later. If `prove` says that such a
    /// part changes files, all of them are proven again with that in mind.
    fn in_any_order(&mut self, prove: impl Fn(&mut Self) -> (After, bool)) -> After {
        if self.follows_change() {
            return prove(self).0;
        }
        let parts = std::mem::take(&mut self.parts);
        let before = self.clone();
        let (mut after, changes_late) = prove(self);
        if changes_late {
            *self = Self { expects_change: true, ..before };
            after = prove(self).0;
        }
        self.parts.splice(0..0, parts);
        after
    }

    /// How many parts so far may change files.
    fn changes(&self) -> usize {
        self.writers.len() + self.programs_run
    }

    fn follows_change(&self) -> bool {
        self.expects_change || self.changes() > 0
    }

    /// `input` is given if stdin is not the shell's own.
    fn command(&mut self, command: &Command, state: State, mut input: Option<Value>) -> After {
        self.count += 1;
        if self.count > MAX_PARTS || state.folders.len() > MAX_FOLDERS || self.site.budget.is_spent() {
            self.refuse(&command.range, "the command is too long or tangled to prove");
            return After::either(State { folders: Vec::new(), ..state });
        }
        let (number, parts_before) = (self.count, self.parts.len());
        for redirect in &command.redirects {
            input = match (input, self.redirect(redirect, &state, number)) {
                // `</dev/null` alone is no input.
                (None, Some(None)) => None,
                (None, Some(given)) => given,
                (earlier, None) => earlier,
                // zsh joins several inputs, and bash takes the last.
                (Some(_), Some(_)) => Some(Value::Device),
            };
        }
        let can_fail_early = self.parts.len() > parts_before;
        let after = match &command.body {
            Body::Simple(words) if !command.redirects.is_empty() && is_assignment(words) => {
                self.refuse(&command.range, "shells differ on whether its redirect sees the new value");
                After::either(State { variables: Variables::default(), ..state.clone() })
            }
            Body::Simple(words) => self.simple(&command.range, words, &state, input, number),
            _ if input.is_some() => {
                self.refuse(&command.range, "it feeds a group of commands");
                After::either(state.clone())
            }
            Body::Subshell(list) => {
                After { output: self.list(list, state.clone()).output, ..After::either(state.clone()) }
            }
            Body::Group(list) => self.list(list, state.clone()),
            Body::For { name, values, body } => self.in_any_order(|flow| {
                (flow.for_loop(&command.range, name, values, body, state.clone()), flow.changes() > 0)
            }),
            Body::If { condition, then, otherwise } => {
                let tested = self.list(condition, state.clone());
                let taken = self.list(then, tested.success).state();
                After::either(taken.merged(&self.list(otherwise, tested.failure).state()))
            }
        };
        // The output may go elsewhere, or an error message on the same stream may add words.
        let moves_output = |redirect: &Redirect| matches!(redirect.target, Target::Descriptor | Target::Write(_));
        let keeps_output = !command.redirects.iter().any(moves_output);
        let output = if keeps_output && !can_fail_early { after.output } else { Value::Unknown };
        // A redirect that cannot be opened stops the command before it runs.
        let failure = if can_fail_early { after.failure.merged(&state) } else { after.failure };
        After { success: after.success, failure, output }
    }

    fn refuse(&mut self, range: &Range<usize>, why: &str) {
        if self.parts.last().is_none_or(|last| last.needs != [Need::Person(why.into())]) {
            self.parts.push(Part::for_person(range.clone(), why));
        }
    }

    fn check(&self, folder: &Folder) -> Check<'_> {
        let follows_change = self.follows_change();
        Check { follows_change, is_behind_link: folder.logical != folder.real, ..Check::new(self.site, &folder.real) }
    }

    /// `is_sweeping` is for a part that removes or overwrites whichever files a glob or a list gives.
    fn add(&mut self, mut part: Part, number: usize, is_sweeping: bool) {
        let written = part.needs.iter().filter_map(|need| if let Need::Write(path) = need { Some(path) } else { None });
        let existing: Vec<_> = written.filter(|path| path.is_file()).cloned().collect();
        self.changed.extend(existing.iter().cloned());
        if !existing.is_empty() && (is_sweeping || self.changed.len() > MAX_CHANGED_FILES) {
            part.needs.push(Need::Person(CHANGES_MANY_FILES.into()));
        }
        self.writers.extend(part.needs.iter().any(|need| matches!(need, Need::Write(_))).then_some(number));
        self.programs_run +=
            part.needs.iter().filter(|need| matches!(need, Need::Run { .. } | Need::Person(_))).count();
        self.parts.push(part);
    }

    /// Proves the substitutions in `words`, then expands them. Also says whether they depend on which files exist.
    fn expand(&mut self, range: &Range<usize>, words: &[Word], state: &State, folder: &Folder) -> (Vec<Arg>, bool) {
        let inner = State { folders: vec![folder.clone()], variables: state.variables.clone() };
        let lists =
            words.iter().flatten().filter_map(|atom| if let Atom::Output { of, .. } = atom { Some(of) } else { None });
        let outputs = lists.map(|list| (std::rc::Rc::as_ptr(list), self.list(list, inner.clone()).output)).collect();
        let mut expander =
            Expander { check: self.check(folder), variables: &state.variables, outputs, lists_files: false };
        let (args, outcome) = match expander.words(words) {
            Ok(args) => (args, Ok(())),
            Err(why) => (vec![Arg::Anything], Err(why)),
        };
        let (lists_files, part) = (expander.lists_files, expander.check.into_part(range.clone(), outcome));
        if !part.needs.is_empty() {
            self.parts.push(part);
        }
        (args, lists_files)
    }

    /// For a redirect of stdin, gives what it then holds.
    fn redirect(&mut self, redirect: &Redirect, state: &State, number: usize) -> Option<Option<Value>> {
        let (Target::Read(word) | Target::Write(word) | Target::Errors(word) | Target::Text(word)) = &redirect.target
        else {
            return None;
        };
        let mut input = None;
        for folder in &state.folders {
            let (args, lists_files) = self.expand(&redirect.range, std::slice::from_ref(word), state, folder);
            let text = if let ([Arg::Text(text)], false) = (args.as_slice(), lists_files) { Some(text) } else { None };
            let mut check = self.check(folder);
            let outcome = match (&redirect.target, text) {
                (Target::Text(_), _) => {
                    let is_constant = matches!(word.as_slice(), [Atom::Quoted(_)]);
                    input = Some(match text.filter(|_| is_constant) {
                        // bash puts `/dev/null` in place of an empty here-document.
                        Some(text) if text.is_empty() => Value::Device,
                        text => text.map_or(Value::Unknown, |text| Value::Text(text.clone())),
                    });
                    continue;
                }
                (_, Some(path)) if path == "/dev/null" => continue,
                (Target::Read(_), Some(path)) => {
                    let is_file = check.cwd.join(path).is_file() && !check.follows_change && state.folders.len() == 1;
                    input = Some(if is_file { Value::Unknown } else { Value::Device });
                    check.read(path).map(drop)
                }
                (_, Some(path)) => check.write(path).map(drop),
                (_, None) => Err("the file of this redirect is not known".into()),
            };
            let part = check.into_part(redirect.range.clone(), outcome);
            self.add(part, number, self.loops_over_files);
        }
        matches!(redirect.target, Target::Read(_) | Target::Text(_)).then_some(input)
    }

    fn simple(
        &mut self,
        range: &Range<usize>,
        words: &[Word],
        state: &State,
        input: Option<Value>,
        number: usize,
    ) -> After {
        if let [word] = words
            && let Some((name, value)) = variables::assignment(word)
        {
            return self.assign(range, &name, value, state);
        }
        let (mut after, mut arrivals, mut outputs) = (After::either(state.clone()), Vec::new(), Vec::new());
        let mut always_arrives = true;
        for folder in &state.folders {
            let (args, lists_files) = self.expand(range, words, state, folder);
            let mut check = self.check(folder);
            if args.first().and_then(Arg::text) == Some("cd") {
                let targets = change_folder(&mut check, folder, &args[1..]);
                let found = targets.as_deref().unwrap_or_default();
                always_arrives &= !check.follows_change && matches!(found, [only] if can_enter(only));
                arrivals.extend_from_slice(found);
                let part = check.into_part(range.clone(), targets.map(drop));
                self.parts.push(part);
                continue;
            }
            let run = Run::of(check, words, &args, input.clone(), range.clone());
            let lists_files = lists_files || run.lists_files;
            self.listers.extend(lists_files.then(|| (number, range.clone())));
            if run.may_set_variables {
                after = After::either(State { variables: Variables::default(), ..state.clone() });
            }
            outputs.push(run.output);
            self.add(run.part, number, (lists_files || self.loops_over_files) && !run.keeps_content);
        }
        if !arrivals.is_empty() {
            after.success.folders = arrivals;
            after.failure = if always_arrives { after.success.clone() } else { after.failure.merged(&after.success) };
        }
        outputs.dedup();
        After { output: if outputs.len() == 1 { outputs.remove(0) } else { Value::Unknown }, ..after }
    }

    fn assign(&mut self, range: &Range<usize>, name: &str, value: Word, state: &State) -> After {
        let mut values = Vec::new();
        for folder in &state.folders {
            values.push(match self.expand(range, std::slice::from_ref(&value), state, folder).0.as_slice() {
                [Arg::Text(text)] => Value::Text(text.clone()),
                _ => Value::Unknown,
            });
        }
        values.dedup();
        let mut state = state.clone();
        let outcome = state.variables.set(name, if values.len() == 1 { values.remove(0) } else { Value::Unknown });
        self.parts.push(Check::new(self.site, Path::new("")).into_part(range.clone(), outcome));
        After::either(state)
    }

    /// Proves the body for each value. Rounds may be skipped or reordered, so none may change what the next one finds.
    fn for_loop(&mut self, range: &Range<usize>, name: &str, words: &[Word], body: &List, mut state: State) -> After {
        state.variables.forget(name);
        let outer_loops_over_files = self.loops_over_files;
        for folder in &state.folders {
            let (args, lists_files) = self.expand(range, words, &state, folder);
            if lists_files && !self.writers.is_empty() {
                self.refuse(range, "another part changes which files it names");
            }
            self.loops_over_files |= lists_files;
            let mut values: Vec<_> = args.into_iter().flat_map(Arg::into_values).collect();
            if values.is_empty() {
                values.push(Value::Unknown);
            }
            for value in values {
                let mut round = State { folders: vec![folder.clone()], variables: state.variables.clone() };
                if let Err(why) = round.variables.set(name, value) {
                    self.refuse(range, &why);
                }
                if round.clone().merged(&self.list(body, round.clone()).state()) != round {
                    self.refuse(range, "the loop changes its folder or an outer variable");
                }
            }
        }
        self.loops_over_files = outer_loops_over_files;
        After::either(state)
    }
}
