//! Tells the code which FFmpeg it is built against, as `cfg(ffmpeg_6_1)` for 6.1 or later and so on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=FFMPEG_DIR");
    if let Ok(prefix) = std::env::var("FFMPEG_DIR") {
        // Otherwise the system's libraries are found first, both when linking and when running.
        println!("cargo::rustc-link-search=native={prefix}/lib");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    }
    for version in ["ffmpeg_6_1", "ffmpeg_7_0", "ffmpeg_7_1", "ffmpeg_8_0"] {
        println!("cargo::rustc-check-cfg=cfg({version})");
        // The build script of ffmpeg-sys-next has read the headers.
        if std::env::var(format!("DEP_FFMPEG_{}", version.to_uppercase())).is_ok_and(|value| value == "true") {
            println!("cargo::rustc-cfg={version}");
        }
    }
}
