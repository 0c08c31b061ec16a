//! The main path on an NVIDIA GPU: NVDEC, the kernel, interop and a real window.
//!
//! Windows open on `DISPLAY`, one at a time, and NVIDIA's GLX must draw there.

use crate::checks::Machine::Gpu;
use crate::checks::playing::{H264, HEVC, MPEG2, RAW, Reference};
use crate::checks::{exactness, hard_clips, matrix, pitfalls, playing};
use crate::common::{Folder, Window};

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_h264_plays_through_interop() {
    playing::shows_the_converters_pixels(Gpu, H264);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_hevc_plays_through_interop() {
    playing::shows_the_converters_pixels(Gpu, HEVC);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_mpeg2_plays_through_interop() {
    playing::shows_the_converters_pixels(Gpu, MPEG2);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_raw_yuv_plays_through_interop() {
    playing::shows_the_converters_pixels(Gpu, RAW);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_nvdec_is_switched_while_playing() {
    playing::goes_on_as_nvdec_is_switched(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_no_frame_is_dropped_while_the_driver_compiles_kernels() {
    let folder = Folder::with_gpu();
    folder.ffmpeg("-f lavfi -i testsrc2=s=640x360:r=30:d=4 -pix_fmt yuv420p clip.mp4");
    let mut command = folder.command("clip.mp4 --quit-at-end");
    let summary = Window::open_with(&folder, command.env("CUDA_CACHE_DISABLE", "1")).summary();
    assert_eq!((&summary["frames_shown"], &summary["route"]), (&120.into(), &"interop".into()), "{summary}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_a_window_on_another_renderer_gets_the_same_pixels_read_back() {
    let reference = Reference::new(Gpu, H264);
    let mut command = reference.folder.command("clip.mp4 --paused");
    // The one renderer of Mesa's that needs no LLVM.
    command.envs([("__GLX_VENDOR_LIBRARY_NAME", "mesa"), ("GALLIUM_DRIVER", "softpipe"), ("DRAW_USE_LLVM", "0")]);
    command.env("LIBGL_ALWAYS_SOFTWARE", "1");
    let window = Window::open_with(&reference.folder, &mut command);
    window.wait_for_log("decoder nvdec, converter cuda, route readback; OpenGL runs on softpipe");
    window.keys("period");
    reference.wait_for_frame(&window, 1);
    assert_ne!(window.quit()["pixel_bytes_to_host"], 0);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_hidden_from_cuda_leaves_the_work_to_the_cpu() {
    let reference = Reference::new(Gpu, H264);
    assert_eq!(reference.folder.json("convert clip.mp4 --frames 0 -o seen.png")["converter"], "cuda");
    let mut command = reference.folder.command("clip.mp4 --paused");
    let window = Window::open_with(&reference.folder, command.env("CUDA_VISIBLE_DEVICES", ""));
    let summary = reference.drive(window, ["software", "cpu", "upload"]);
    assert!(summary["fallbacks"][0].is_string(), "no reason is given: {summary}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_reordered_clips_decode_as_in_software() {
    exactness::of_clips(Gpu, &hard_clips::reordered());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_shaped_clips_decode_as_in_software() {
    exactness::of_clips(Gpu, &hard_clips::shaped());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_changing_clips_decode_as_in_software() {
    exactness::of_clips(Gpu, &hard_clips::changing());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_stateful_clips_decode_as_in_software() {
    exactness::of_clips(Gpu, &hard_clips::stateful());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_h264_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::h264());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_hevc_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::hevc());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_mpeg2_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::mpeg2());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_mpeg4_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::mpeg4());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_vpx_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::vpx());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_av1_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::av1());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_the_matrix_of_other_codecs_decodes_as_in_software() {
    exactness::of_clips(Gpu, &matrix::other_codecs());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_full_range_is_kept() {
    pitfalls::full_range_is_kept(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_untagged_hd_is_taken_for_bt709() {
    pitfalls::untagged_hd_is_taken_for_bt709(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_rgb_planes_take_no_matrix() {
    pitfalls::rgb_planes_take_no_matrix(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_padding_rows_are_never_shown() {
    pitfalls::padding_rows_are_never_shown(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_an_odd_size_keeps_its_last_row_and_column() {
    pitfalls::an_odd_size_keeps_its_last_row_and_column(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_tiny_videos_are_decoded_in_software() {
    pitfalls::tiny_videos_are_decoded_in_software(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_sixteen_references_fit() {
    pitfalls::sixteen_references_fit(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_corpus_files_give_their_published_checksums() {
    exactness::of_published_checksums(Gpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_corpus_seeks_equal_a_straight_decode() {
    exactness::of_corpus(Gpu);
}
