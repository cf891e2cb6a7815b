"""`--dry-run` and `triga simulate` follow the solver's real tasks, and their times add up."""

import json
import shutil

import numpy as np
import pytest

from advect_driver import write_netcdf
from driver import strict_json

RUNS = [
    "advect --example waves --cells 300,200 --steps 300 --steps-per-exchange 2 --tile-size 256K",
    "mdp --example dense --states 400 --horizon 50 --tile-size 1M",
    "mdp --example maze --states 10000 --horizon 250 --tile-size 256K",
    "gemm --example 500",
    "hydro --example noh --zones 16 --mesh ale --max-cycles 90 --tile-size 256K",
]
NODE = {
    "cpu": {"cores": 2, "gflops": 20, "gigabytes_per_second": 1e5, "memory_gib": 64},
    "network": {"gigabytes_per_second": 10, "latency_microseconds": 1},
}


@pytest.fixture(scope="module")
def simulate(triga):
    if not (triga.program.parent / "triga-simulator.so").exists():
        pytest.skip("this build has no simulator")

    def run(flags, solver, status=0):
        done = triga.run("simulate", "--json", *flags.split(), "--", *solver.split(), status=status)
        return strict_json(done.stdout)["result"] if status == 0 else done.stderr

    return run


def saved(path, platform):
    path.write_text(json.dumps(platform))
    return path


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("run", RUNS)
def test_a_dry_run_counts_the_real_tasks_and_writes_nothing(triga, tmp_path, run, ranks):
    words = [*run.split(), "--devices", "cpu", "-o", tmp_path / ("c.npy" if "gemm" in run else "out.npz")]
    dry = triga.report(*words, "--dry-run", ranks=ranks)
    assert not list(tmp_path.iterdir())
    assert sum(worker["tasks"] for worker in dry["workers"]) == 0
    real = triga.report(*words, "--shares", "even", ranks=ranks)
    predicted = dry["result"]
    # The real run also has tasks that set it up and measure its result.
    assert predicted["tasks"] == pytest.approx(sum(worker["tasks"] for worker in real["workers"]), rel=0.15)
    assert predicted["network_bytes"] == pytest.approx(real["bytes_moved"]["network"], rel=0.05)
    sizes = predicted.keys() & real["result"].keys()
    assert sizes
    assert all(predicted[name] == real["result"][name] for name in sizes)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_dry_run_of_solve_knows_the_factor(triga, ranks):
    run = ("solve", "--example", "convection", "--edge", 16, "--ordering", "amd")
    predicted, real = (triga.report(*run, *flags, ranks=ranks)["result"] for flags in (["--dry-run"], []))
    assert predicted["flops"] == pytest.approx(real["flops"])
    assert predicted["factor_nonzeros"] == real["factor_nonzeros"]
    assert "direct methods" in triga.run(*run, "--method", "schwarz", "--dry-run", status=2).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_dry_run_of_poisson_knows_the_factor_and_writes_nothing(triga, tmp_path, ranks):
    run = ("poisson", "--box", 12, "-o", tmp_path / "u.vtu")
    predicted = triga.report(*run, "--dry-run", ranks=ranks)["result"]
    assert not list(tmp_path.iterdir())
    assert predicted["n"] == 11**3
    assert predicted["factor_nonzeros"] == triga.report(*run, ranks=ranks)["result"]["factor_nonzeros"]


def test_a_dry_run_foresees_the_memory_also_of_what_would_not_fit(triga):
    run = ("advect", "--example", "waves", "--steps", 1, "--devices", "cpu", "--cells")
    predicted = triga.report(*run, "2048,2048", "--dry-run")["result"]
    assert predicted["memory_bytes"] == pytest.approx(
        triga.report(*run, "2048,2048")["peak_memory_bytes"][0], rel=0.15
    )
    huge = triga.report(*run, "40000,40000", "--dry-run", "--memory", "1G")
    # Halos add at most a fifth, and the rows' alignment a little.
    assert 1 <= huge["result"]["disk_bytes"] / (3 * 8 * 40000**2) <= 1.25
    assert huge["peak_memory_bytes"][0] < 200 << 20


@pytest.mark.parametrize(
    "run",
    [
        "hydro --example sedov --zones 80 --mesh ale --max-cycles 2",
        "solve --example poisson --edge 45 --ordering amd",
        "poisson --box 45",
    ],
)
def test_a_dry_run_foresees_the_memory_beside_the_tiles(triga, run):
    words = (*run.split(), "--devices", "cpu", "--cpus", 2)
    predicted = triga.report(*words, "--dry-run")["result"]["memory_bytes"]
    assert predicted == pytest.approx(triga.report(*words)["peak_memory_bytes"][0], rel=0.15)


def test_a_dry_run_counts_the_policies_of_every_step(triga):
    run = ("mdp", "--example", "forest", "--states", 50000, "--horizon", 400, "--dry-run")
    one, every = (
        triga.report(*run, *flags)["result"] for flags in ([], ["--policy-per-step", "-o", "a.npz"])
    )
    assert every["memory_bytes"] - one["memory_bytes"] == 50000 * 400 * 4


@pytest.mark.parametrize("nodes", [1, 4])
def test_a_simulated_product_takes_its_flops_over_the_rate(simulate, tmp_path, nodes):
    result = simulate(
        f"--platform {saved(tmp_path / 'node.json', NODE)} --nodes {nodes}", "gemm --example 6000"
    )
    assert result["simulated"]
    assert result["predicted_seconds"] == pytest.approx(2 * 6000**3 / (nodes * 20e9 * 0.85), rel=0.13)


def test_cores_beside_a_modest_gpu_take_their_part_of_a_product(simulate):
    """The node's 23 free cores add a third to its GPU, if a block has enough tiles for them to get one."""
    result = simulate("--platform aziz", "gemm --example 16384")
    assert result["predicted_seconds"] < 0.9 * 2 * 16384**3 / (0.85 * 1170e9)


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_core_beside_a_device_four_times_as_fast_gets_a_thin_slab(simulate, tmp_path, nodes):
    """Equal tiles would be so many that their rims ate most of the gain."""
    link = {"gigabytes_per_second": 100, "latency_microseconds": 1}
    device = {"count": 1, "gflops": 40, "gigabytes_per_second": 1e5, "memory_gib": 8, "bus": link}
    platform = f"--platform {saved(tmp_path / 'node.json', NODE | {'accelerators': device})} --nodes {nodes}"
    run = f"hydro --example sedov --zones {64 * nodes},64,64 --max-cycles 100"
    both, alone = (simulate(platform + devices, run) for devices in ("", " --devices cuda"))
    assert both["predicted_seconds"] < 0.92 * alone["predicted_seconds"]
    assert both["tasks"] == 100 * nodes * 2 * 3


def test_a_slow_network_takes_the_halos_bytes_over_its_rate(simulate, tmp_path):
    slow = saved(
        tmp_path / "node.json", NODE | {"network": NODE["network"] | {"gigabytes_per_second": 0.001}}
    )
    result = simulate(f"--platform {slow} --nodes 2", RUNS[0])
    assert result["predicted_seconds"] == pytest.approx(result["network_bytes"] / 2 / 1e6, rel=0.15)


def test_the_two_predictions_of_this_machine_agree(triga, simulate):
    run = "advect --example waves --steps 500"
    dry = triga.report(*run.split(), "--dry-run")["result"]
    simulated = simulate("", run)
    assert simulated["tasks"] == dry["tasks"]
    assert simulated["predicted_seconds"] == pytest.approx(dry["predicted_seconds"], rel=0.1)


@pytest.mark.parametrize(
    "run", ["advect --example waves --cells 4096,4096", "mdp --example dense --states 8000 --horizon 900"]
)
def test_both_gpus_work_and_the_cores_beside_them_do_no_harm(simulate, run):
    alone = simulate("--platform cane --devices cuda", run)
    assert all(worker["busy_seconds"] > 0.7 * alone["predicted_seconds"] for worker in alone["workers"])
    assert simulate("--platform cane", run)["predicted_seconds"] <= 1.01 * alone["predicted_seconds"]


def test_cores_take_no_part_of_a_sparse_mdp_whose_values_would_cost_more_on_the_bus(simulate):
    run = "mdp --example random --states 200000 --horizon 900"
    alone = simulate("--platform aziz --devices cuda", run)
    assert simulate("--platform aziz", run)["predicted_seconds"] <= 1.01 * alone["predicted_seconds"]


def test_a_product_keeps_the_gpus_of_large_nodes_busy_and_its_dry_run_holds_no_tiles(triga, simulate):
    one = simulate("--platform large-gpu-node", "gemm --example 16384")
    assert all(
        w["busy_seconds"] > 0.9 * one["predicted_seconds"] for w in one["workers"] if w["kind"] == "cuda"
    )
    report = triga.report("gemm", "--example", 12000, "--cpus", 16, "--memory", "8G", "--dry-run")
    assert report["peak_memory_bytes"][0] < report["result"]["memory_bytes"] / 4


def test_cores_that_would_add_little_leave_a_grid_to_the_gpus(simulate):
    run = "advect --example waves --cells 8192,8192 --steps 1000"
    alone = simulate("--platform gpu-node --devices cuda", run)
    assert simulate("--platform gpu-node", run)["predicted_seconds"] <= 1.01 * alone["predicted_seconds"]


def test_many_slow_cores_share_slabs_beside_gpus(simulate):
    run = "advect --example waves --cells 4096,4096 --steps 500"
    alone, hybrid = (
        simulate(f"--platform cane --devices {devices}", run) for devices in ("cuda", "cpu,cuda")
    )
    assert hybrid["predicted_seconds"] < alone["predicted_seconds"] / 1.05


@pytest.mark.parametrize(("nodes", "zones"), [(1, "256"), (4, "512,512,256")])
def test_a_gpu_works_on_while_a_halo_is_on_its_way(simulate, nodes, zones):
    run = f"hydro --example sedov --zones {zones} --max-cycles 1000"
    result = simulate(f"--platform gpu-node --devices cuda --nodes {nodes}", run)
    for worker in result["workers"]:
        assert 0.9 < worker["busy_seconds"] / result["predicted_seconds"] <= 1.01


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"netwrok": {}}, 'there is no key "netwrok"'),
        ({"cpu": NODE["cpu"] | {"cores": 0}}, "cpu: cores must be a number from 1 to 128"),
        ({"accelerators": {"count": 1}}, "accelerators: "),
    ],
)
def test_a_faulty_platform_is_refused_with_its_key(simulate, tmp_path, change, cause):
    message = simulate(f"--platform {saved(tmp_path / 'node.json', NODE | change)}", RUNS[0], status=2)
    assert f"node.json: {cause}" in message


@pytest.mark.parametrize("run", [RUNS[2], RUNS[4], "solve --example poisson --edge 16"])
def test_a_simulation_has_the_tasks_and_messages_of_a_dry_run(triga, simulate, run):
    run += " --cpus 1 --devices cpu"
    dry = triga.report(*run.split(), "--dry-run", ranks=3)["result"]
    simulated = simulate("--nodes 3", run)
    assert simulated["network_bytes"] == dry["network_bytes"] > 0
    assert simulated["tasks"] == dry["tasks"]


def test_a_simulation_without_simgrid_names_its_package(triga, simulate, tmp_path):
    (tmp_path / "env").symlink_to(shutil.which("env"))
    done = triga.run("simulate", "--", *RUNS[0].split(), under=("env", f"PATH={tmp_path}"), status=1)
    assert "libsimgrid-dev" in done.stderr


def test_an_error_of_the_solver_is_the_simulations(simulate):
    assert "absent.npz" in simulate("--nodes 3", "advect absent.npz --steps 1", status=2)


def test_a_simulation_names_the_flag_that_needs_a_real_run(simulate):
    assert "--trace describes a real run" in simulate("", RUNS[0] + " --trace=run.json", status=2)


@pytest.mark.usefixtures("simulate")
def test_every_simulated_node_reads_netcdf_4_in_silence(triga, tmp_path):
    winds = {name: ("double", "lat lon", np.ones((3, 4)), 'units="m s-1"') for name in "uv"}
    axes = {
        "lat": ("float", "lat", np.array([-60.0, 0, 60]), 'units="degrees_north"'),
        "lon": ("float", "lon", np.arange(0.0, 360, 90), 'units="degrees_east"'),
    }
    path = write_netcdf(tmp_path / "winds.nc", axes | winds, "nc4")
    run = ("advect", "--wind", path, "--release", "0,0,3000", "--dt", 60, "--steps", 1)
    assert triga.run("simulate", "--nodes", 2, "--", *run).stderr == ""
