import { expect } from "@playwright/test";
import { button, expectJob, link, project, rowsOf, signIn, test, watchJob } from "./harness";

test("a manager refreshes and rebuilds a view, and pauses, resumes and cancels a job", async ({ page }) => {
  const node = page.getByTitle("db.by_shop");
  await page.goto("/lineage");
  await signIn(page, "manager");

  await expect(page.getByTitle("db.sales")).toBeVisible();
  await page.getByTitle("db.sold").click();
  await expect(page.getByText("SELECT shop FROM by_shop")).toBeVisible();
  await expect(node).toContainText("Stale");
  await node.click();
  await button(page, "Refresh").click();
  await button(page, "Dismiss").click();
  await expect(node).toContainText("Fresh");
  await button(page, "Rebuild").click();
  await button(page, "Start rebuild").click();
  await watchJob(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Rebuild db.by_shop");

  // With a batch for each row, this job lasts until it is stopped.
  const session = await (await page.request.get("/api/v1/session")).json();
  const queued = await page.request.post("/api/v1/jobs", {
    headers: { "X-CSRF-Token": session.csrf_token },
    data: { project, database: "db", table: "sales", kind: "rebuild", arguments: { batch_rows: 1 } },
  });
  await expect(queued).toBeOK();
  await link(page.getByRole("navigation", { name: "Breadcrumb" }), "Jobs").click();
  await link(page, "Rebuild db.sales").click();
  await expectJob(page, "Running");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await button(page, "Pause").click();
  await expectJob(page, "Paused");
  await button(page, "Resume").click();
  await expectJob(page, "Running");
  await button(page, "Cancel job").click();
  await expectJob(page, "Cancelled");
});

test("a reader follows a link through the login, and is offered no changes", async ({ page, refusals }) => {
  refusals.push("404 /api/v1/table");
  await page.goto(`/table?project=${project}&database=db&table=by_shop&tab=columns`);
  await signIn(page, "reader", "wrong");
  await expect(page.getByRole("alert")).toContainText("password");
  await signIn(page, "reader");

  await expect(rowsOf(page, "Columns")).toHaveText([/shop/, /total/]);
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await expect(page.getByRole("main").getByRole("link", { name: /^(Edit|Manage)$/ })).toHaveCount(0);

  await page.goto(`/table?project=${project}&database=db&table=missing`);
  await expect(page.getByRole("main")).toContainText("db.missing");
  // A poll may cross the sign-out.
  refusals.push("401 /api/v1/projects", "401 /api/v1/jobs", "401 /api/v1/table");
  await button(page, "Sign out").click();
  await expect(button(page, "Sign in")).toBeVisible();
  expect((await page.request.get("/api/v1/session")).status()).toBe(401);
});
