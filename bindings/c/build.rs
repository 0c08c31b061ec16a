//! Names the library as `scripts/install-c` installs it.

fn main() {
    println!("cargo::rerun-if-env-changed=FFMPEG_DIR");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,liblumaplay.so.0");
    if let Ok(prefix) = std::env::var("FFMPEG_DIR") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-rpath,{prefix}/lib");
    }
}
