//! Settings of the whole process that keep its memory small.

/// Call this while there is no other thread.
#[expect(unsafe_code, reason = "neither setting has a safe interface")]
pub fn limit_buffers() {
    let (variable, value) = connector_mysql::BUFFER_LIMIT;
    // SAFETY: no other thread can be reading the environment.
    unsafe { std::env::set_var(variable, value) };

    // By itself, glibc keeps freed blocks of up to 32 MiB for each thread, and so the copies of a large row.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (parameter, bytes) in
        [(libc::M_MMAP_THRESHOLD, 6 << 20), (libc::M_TRIM_THRESHOLD, 16 << 20)]
    {
        // SAFETY: it takes no pointer, and no other thread can be allocating.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}
