import subprocess
import sys

from skelaug.plugins import plugins


def test_a_module_imports_without_the_public_names():
    script = "from skelaug import errors; import sys; assert not {'numba', 'skelaug._public'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_plugin_installed_while_python_runs_is_found(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    assert "late" not in plugins("loaders")
    (info := tmp_path / "late-1.dist-info").mkdir()
    (info / "entry_points.txt").write_text("[skelaug.loaders]\nlate = late:loader\n")
    assert "late" in plugins("loaders")


def test_the_public_names_load_without_the_slow_libraries():
    slow = {"h5py", "matplotlib", "optuna", "pyarrow", "scipy.linalg", "scipy.special", "torch"}
    script = f"import sys, skelaug; skelaug.Rotate; print(*sorted({slow} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
