//! Matching with wildcards, in time that no pattern can make exponential.

/// Whether `items` match `pattern`, in which each element that `is_any` stands for any run of items.
pub fn sequence<P, T>(pattern: &[P], items: &[T], is_any: impl Fn(&P) -> bool, fits: impl Fn(&P, &T) -> bool) -> bool {
    let (mut at, mut taken, mut last_any) = (0, 0, None);
    while taken < items.len() {
        match (pattern.get(at), last_any) {
            (Some(element), _) if is_any(element) => (last_any, at) = (Some((at + 1, taken)), at + 1),
            (Some(element), _) if fits(element, &items[taken]) => (at, taken) = (at + 1, taken + 1),
            (_, Some((after, from))) => (last_any, at, taken) = (Some((after, from + 1)), after, from + 1),
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(is_any)
}

/// Only `*` is special.
pub fn text(pattern: &str, text: &str) -> bool {
    sequence(pattern.as_bytes(), text.as_bytes(), |byte| *byte == b'*', |one, other| one == other)
}

/// One part of a path, with `*`, `?` and `[a-z]`.
pub fn name(pattern: &str, name: &str) -> bool {
    if !is_glob(pattern) || pattern == name {
        return pattern == name;
    }
    let (mut elements, mut rest) = (Vec::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let class_end = if first == '[' { rest.find(']').filter(|end| *end > 1) } else { None };
        let (element, after) = rest.split_at(class_end.map_or(first.len_utf8(), |end| end + 1));
        elements.push(element);
        rest = after;
    }
    let fits = |element: &&str, c: &char| match element.strip_prefix('[').and_then(|class| class.strip_suffix(']')) {
        Some(class) => class.strip_prefix(['!', '^']).map_or(is_in(class, *c), |class| !is_in(class, *c)),
        None => *element == "?" || element.starts_with(*c),
    };
    sequence(&elements, &Vec::from_iter(name.chars()), |element| *element == "*", fits)
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn is_in(class: &str, c: char) -> bool {
    let listed = Vec::from_iter(class.chars());
    listed.contains(&c) || listed.windows(3).any(|range| range[1] == '-' && (range[0]..=range[2]).contains(&c))
}

/// The texts that `{a,b}` stands for. Past a few dozen, the remaining braces stay as they are.
pub fn alternatives(pattern: &str) -> Vec<String> {
    const MAX_ALTERNATIVES: usize = 64;
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(text) = pending.pop() {
        let braces = text.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        match braces.filter(|((_, inside), _)| inside.contains(',') && done.len() + pending.len() < MAX_ALTERNATIVES) {
            Some(((before, inside), after)) => {
                pending.extend(inside.split(',').map(|choice| [before, choice, after].concat()));
            }
            None => done.push(text),
        }
    }
    done
}
