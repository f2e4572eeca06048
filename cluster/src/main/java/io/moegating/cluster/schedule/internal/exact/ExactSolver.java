package io.moegating.cluster.schedule.internal.exact;

import com.google.ortools.sat.CpSolver;
import com.google.ortools.sat.CpSolverStatus;
import io.moegating.cluster.schedule.internal.model.Deadline;
import io.moegating.cluster.schedule.internal.model.Job;
import io.moegating.cluster.schedule.internal.model.Standing;
import java.util.Optional;

/** Closes the gap between a schedule and its bound, from both sides, with OR-Tools. */
public final class ExactSolver {
  /** How much it may take on: pairs of a chunk and a route's hop, and the solver's own work. */
  public enum Effort {
    /** A few seconds, counted so as to be the same on every machine. */
    BRIEF(2_000, 1),
    FULL(50_000, Double.POSITIVE_INFINITY);

    private final long mostHops;
    private final double work;

    Effort(long mostHops, double work) {
      this.mostHops = mostHops;
      this.work = work;
    }

    public long mostHops() {
      return mostHops;
    }
  }

  private final Job job;
  private final Effort effort;
  private final Routes routes;

  private ExactSolver(Job job, Effort effort, Routes routes) {
    this.job = job;
    this.effort = effort;
    this.routes = routes;
  }

  /** Empty if the job is too large for that effort. It does not load OR-Tools. */
  public static Optional<ExactSolver> of(Job job, Effort effort) {
    return Routes.of(job, effort.mostHops / Math.max(1, job.chunks()))
        .map(routes -> new ExactSolver(job, effort, routes));
  }

  /** Whether its integer program holds a soonest schedule. If not, it gives schedules only. */
  public boolean canProve() {
    return routes.areComplete();
  }

  public Standing improve(Standing known, long seed, Deadline deadline) {
    Standing standing = known;
    if (!job.isCopied() && !standing.isOptimal()) {
      standing = standing.withBound(FlowProgram.raise(job, standing.bound(), deadline));
    }
    if (standing.isOptimal() || deadline.hasPassed()) {
      return standing;
    }
    long horizon = standing.worthBeating();
    IntegerProgram program = new IntegerProgram(job, routes.all(), standing.bound(), horizon);
    CpSolver solver = new CpSolver();
    solver
        .getParameters()
        .setNumWorkers(1)
        .setRandomSeed(Long.hashCode(seed) & Integer.MAX_VALUE)
        .setCatchSigintSignal(false)
        .setMaxDeterministicTime(effort.work)
        .setMaxTimeInSeconds(deadline.secondsLeft());
    CpSolverStatus status = solver.solve(program.model());
    // A solve that was stopped before it began has no bound to give.
    long bound =
        solver.bestObjectiveBound() <= (double) horizon ? (long) solver.bestObjectiveBound() : 0;
    Standing found =
        switch (status) {
          case INFEASIBLE -> standing.withBound(standing.finish());
          case OPTIMAL, FEASIBLE -> standing.with(program.read(solver)).withBound(bound);
          case UNKNOWN -> standing.withBound(bound);
          default -> throw new IllegalStateException("OR-Tools says: " + solver.getSolutionInfo());
        };
    return canProve() ? found : standing.with(found.timetable());
  }
}
