from contextlib import suppress

from temporalio import activity

from activities import files
from activities.procurement.rebates import make_workbook
from activities.services import Activities, Services
from domain.core.errors import Invalid, Refusal, TooLarge
from domain.core.workflows import Progress, Ref
from domain.files.rules import Purpose
from domain.procurement.artifacts import Kind
from domain.procurement.platforms import dispatch, keeping, runs
from domain.procurement.platforms.tables import Platform
from gateways import yingdao
from gateways.errors import GatewayError, OutcomeUnknown, Rejected

# The purpose for which a script's evidence link is signed.
EVIDENCE_LINK = "run evidence"


def key_of(services: Services, platform: Platform) -> yingdao.Key:
    assert platform.yingdao
    assert platform.sealed_secret
    return yingdao.Key(platform.yingdao.access_key_id, services.signer.unseal(platform.sealed_secret))


class PlatformActivities(Activities):
    @activity.defn
    async def read_pause(self, ref: Ref) -> Progress:
        return await self.read(ref, keeping.pause_progress)

    @activity.defn
    async def read_platform(self, ref: Ref) -> Progress:
        return await self.read(ref, dispatch.progress)

    @activity.defn
    async def take_a_node(self, ref: Ref) -> None:
        await self.act(ref, dispatch.take_next)

    @activity.defn
    async def read_run(self, ref: Ref) -> Progress:
        return await self.read(ref, runs.progress)

    @activity.defn
    async def start_the_job(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            held, limit = await runs.take_turn(tx, ref.record_id), await runs.longest(tx)
        key, link, assignment = key_of(self.services, held.platform), held.platform.yingdao, held.run.assignment
        assert link
        called = False
        try:
            job = yingdao.Start(
                once=held.run.id,
                app_uuid=link.app_uuid,
                account_name=link.account_name,
                group_uuid=link.group_uuid,
                texts={"jobNo": assignment.job_no, "reference": assignment.reference, "evidenceUrl": self._link(ref)},
                files=await self._upload(key, held),
                limit=limit,
            )
            async with self.begin(ref) as tx:
                called = await runs.may_call(tx, ref.record_id)
            if not called:
                return
            remote_id = await self.services.yingdao.start(key, job)
        except GatewayError as error:
            undone, lasting = called and not isinstance(error, OutcomeUnknown), isinstance(error, Rejected)
            async with self.begin(ref) as tx:
                await runs.record_setback(tx, ref.record_id, error.reason, undone=undone, lasting=lasting)
        else:
            async with self.begin(ref) as tx:
                await runs.begin(tx, ref.record_id, remote_id)

    @activity.defn
    async def ask_after_the_job(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            held = await runs.take_turn(tx, ref.record_id)
        key, remote_id, trouble = key_of(self.services, held.platform), held.run.remote_id, None
        assert remote_id
        try:
            job = await self.services.yingdao.query(key, remote_id)
        except GatewayError as error:
            trouble = error.reason
        else:
            if job.ended:
                await self._end(ref, held, job)
                return
        async with self.begin(ref) as tx:
            unwanted = await runs.still_open(tx, ref.record_id, trouble)
        if unwanted:
            # Asked again at every turn, until the job has ended.
            with suppress(GatewayError):
                await self.services.yingdao.stop(key, remote_id)

    async def _end(self, ref: Ref, held: runs.Held, job: yingdao.JobStatus) -> None:
        finished = job.status == "finish"
        if job.screenshot_url and not (finished and held.run.screenshot_id):
            content = await self.services.yingdao.screenshot(job.screenshot_url) or b""
            with suppress(Invalid, TooLarge):
                file = await files.put(self.services.store, ref.tenant_id, Purpose.EVIDENCE, "影刀截图.png", content)
                async with self.begin(ref) as tx:
                    await runs.keep_evidence(tx, ref.record_id, Kind.SCREENSHOT, file)
        mishap = None if finished else f"影刀任务{yingdao.FINAL[job.status]}。{job.remark}"
        async with self.begin(ref) as tx:
            await runs.end(tx, ref.record_id, job.outputs.get("result"), mishap)

    async def _upload(self, key: yingdao.Key, held: runs.Held) -> dict[str, str]:
        """As files, since parameters may hold only 3,000 characters on some private clouds."""
        assignment, upload = held.run.assignment, self.services.yingdao.upload
        keys = {"assignment": await upload(key, "assignment.txt", assignment.model_dump_json(by_alias=True).encode())}
        if assignment.input.workbook_url:
            try:
                _, book = await make_workbook(self.services, held.bot.actor, None, held.job.id, assignment.attempt_no)
            except Refusal as refusal:
                raise Rejected("NO_WORKBOOK", f"无法生成返利细单：{refusal.message}") from None
            keys["workbook"] = await upload(key, "workbook.xlsx", book)
        return keys

    def _link(self, ref: Ref) -> str:
        token = self.services.signer.sign(EVIDENCE_LINK, None, tenant_id=ref.tenant_id, record_id=ref.record_id)
        return f"{self.services.settings.base_url}/links/runs/{token}"
