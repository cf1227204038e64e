//! `main` for the executables that do without Rust's start-up code, which reads `/proc` to set up a message for
//! stack overflows. That takes about a twentieth of a hook's time, and adds to an executable that only starts `live`.

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

/// The arguments as C's `main` gets them, up to a null pointer.
pub type Arguments = *mut *const c_char;

/// Sets the process up as Rust would, and exits with the status of `main`, which gets the arguments after the first.
///
/// # Safety
/// `count` and `arguments` are those of C's `main`.
pub unsafe fn run(count: c_int, arguments: Arguments, main: fn(Vec<OsString>) -> u8) -> ! {
    crate::memory::map_heap_ahead();
    // SAFETY: the caller vouches for the arguments, and the other calls take only constants.
    let arguments = unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that we open must not take the place of a closed standard stream.
        for _ in (0..=2).filter(|stream| libc::fcntl(*stream, libc::F_GETFD) == -1) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
        let read = |index| OsStr::from_bytes(CStr::from_ptr(*arguments.add(index)).to_bytes()).into();
        (1..count as usize).map(read).collect()
    };
    std::process::exit(main(arguments).into())
}

/// Becomes the `live` beside this executable, under `name`. It returns only if that fails.
///
/// # Safety
/// `arguments` are those of C's `main`.
#[inline]
pub unsafe fn become_live(name: &CStr, arguments: Arguments) -> c_int {
    let mut path = [0; libc::PATH_MAX as usize + "live".len()];
    // SAFETY: `path` holds a whole absolute path, with room for `live` after its last slash.
    unsafe {
        if !(*arguments).is_null() && find_own_path(path.as_mut_ptr()) {
            libc::strcpy(libc::strrchr(path.as_ptr(), b'/'.into()), c"/live".as_ptr());
            *arguments = name.as_ptr();
            libc::execv(path.as_ptr(), arguments);
        }
        libc::perror(c"live: cannot run live, which belongs beside this program".as_ptr());
    }
    1
}

/// `path` has room for `PATH_MAX` bytes.
#[cfg(target_os = "linux")]
unsafe fn find_own_path(path: *mut c_char) -> bool {
    // SAFETY: `realpath` writes no more than that.
    unsafe { !libc::realpath(c"/proc/self/exe".as_ptr(), path).is_null() }
}

#[cfg(target_os = "macos")]
unsafe fn find_own_path(path: *mut c_char) -> bool {
    // SAFETY: the call writes no more than it is told to.
    unsafe { libc::proc_pidpath(libc::getpid(), path.cast(), libc::PATH_MAX as u32) > 0 }
}

/// Takes the unwinder's place in an executable that is linked without its tables. With `RUST_BACKTRACE` set, each
/// error asks for a backtrace, and the unwinder would abort the process.
#[unsafe(no_mangle)]
extern "C" fn __wrap__Unwind_Backtrace() -> c_int {
    const END_OF_STACK: c_int = 5;
    END_OF_STACK
}
