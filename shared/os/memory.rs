//! Keeping an idle process small, and a short one quick.

use std::time::Duration;

/// By then a session has started, and what that took is not needed again.
const START_TIME: Duration = Duration::from_secs(5);

/// Has all threads share one heap. By default glibc gives each its own, which is only worth it for busy threads.
pub fn use_one_heap() {
    // SAFETY: it takes no pointers.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Maps the first pages of the heap with one system call. A fault for each would take a twentieth of a hook's time.
pub fn map_heap_ahead() {
    // SAFETY: the advice changes no content, and fails harmlessly for pages that are not mapped.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        // glibc's first heap has this size, and ends at the break.
        const HEAP_BYTES: usize = 132 << 10;
        drop(std::hint::black_box(Box::new(0)));
        libc::madvise(libc::sbrk(0).wrapping_byte_sub(HEAP_BYTES), HEAP_BYTES, libc::MADV_POPULATE_WRITE);
    }
}

/// Returns freed heap memory to the system. By default glibc keeps it.
pub fn release_heap() {
    // SAFETY: these take no pointers, and lock the heaps that they change.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 10);
        libc::malloc_trim(0);
    }
}

/// For a process with nothing to do. Its code stays in the system's file cache, and is mapped again as it runs.
pub fn release_heap_and_code() {
    release_heap();
    #[cfg(target_os = "linux")]
    unmap_code();
}

/// Calls [`release_heap_and_code`] once, for a process that has no idle loop of its own.
pub fn release_after_start() {
    let _ = std::thread::Builder::new().spawn(|| {
        crate::suspend::block_stop_signals();
        std::thread::sleep(START_TIME);
        release_heap_and_code();
    });
}

#[cfg(target_os = "linux")]
fn unmap_code() {
    unsafe extern "C" fn of_executable(info: *mut libc::dl_phdr_info, _: usize, _: *mut libc::c_void) -> libc::c_int {
        // SAFETY: the loader describes a file that is mapped. The segments that are not writable hold only
        // what the file does, so they read the same afterwards.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            for segment in std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into()) {
                if segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0 {
                    let start = ((*info).dlpi_addr + segment.p_vaddr) as usize;
                    let (start, end) =
                        (start.next_multiple_of(page), (start + segment.p_filesz as usize) / page * page);
                    libc::madvise(start as *mut _, end.saturating_sub(start), libc::MADV_DONTNEED);
                }
            }
        }
        // The executable comes first. The libraries are shared with other programs.
        1
    }
    // SAFETY: the callback ignores the pointer.
    unsafe { libc::dl_iterate_phdr(Some(of_executable), std::ptr::null_mut()) };
}
