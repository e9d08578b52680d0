"""With no hub, the menus of `sweat top` reach the three views through the real Slurm."""
import contextlib

from harness.screen import Screen


def test_arrows_and_enter_reach_each_view(new_lab):
    lab = new_lab
    lab.up()
    lab.configure()
    held = lab.sbatch("--hold", "--array=4-6", "-J", "mine", "-p", "gpu", "--gres=gpu:1",
                      script="true")
    lab.sbatch("--hold", "-J", "theirs", user="bob", script="true")
    # A filter of the user's own must not hide the job.
    with contextlib.closing(Screen(lab.inside("alice", lab.home / "sweat", "top"),
                                   SWEAT_CONFIG=lab.settings, SQUEUE_PARTITION="none")) as screen:
        screen.shows("No hub", r"\[6 Local\]")
        screen.press("Left").shows(rf"{held}_\[4-6\] +alice +JobHeldUser +mine", without="theirs")
        screen.press("Down", "Enter").shows(f"sweat why {held}_4 ", "JobHeldUser")
        screen.press("w").shows(f"sweat why --raw {held}_4 +1-21/", without="WorkDir=")
        screen.press("End").shows("WorkDir=")
        screen.press("Left", "Left").shows("vision +its share")
        screen.press("End", "Enter").shows("sweat share vision ", "LevelFS", "^alice ")
        screen.press("Left", "Left", "Enter", "Enter", "Down", "Down", "Enter").shows(
            "sweat cluster --part gpu --jobs all --unit gpus ", r"(?i)^total.* 12\b")
        screen.press("q").ends()
