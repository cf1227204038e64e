//! `live-serve`. Its code is in `live`.

#![no_main]

#[unsafe(no_mangle)]
unsafe extern "C" fn main(_count: i32, arguments: live_os::entry::Arguments) -> i32 {
    // SAFETY: these are the arguments of C's `main`.
    unsafe { live_os::entry::become_live(c"live-serve", arguments) }
}
